#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "reconciler/reconciler.h"

namespace autoscaler::reconciler {

// One Step, as its passes see it: the state to read, the time, and what comes out.
struct Round {
  const State& state;
  const absl::Time now;
  StepResult result;
  // Something has changed that the state file holds.
  bool needs_save = false;

  const Timing& timing() const { return state.settings.timing; }
  // When the snapshot was asked for. Measure how long a condition has lasted up to this time, not
  // up to `now`: an old snapshot does not show that the condition still holds.
  absl::Time seen_at() const { return *state.snapshot_view.asked_at; }

  void Emit(Event event);
  // With the message "SUBJECT ID (TYPE): REASON".
  void Emit(EventKind kind, const Node& node, absl::string_view subject, absl::string_view reason);
  // Moves the node to a phase, and clears its unhealthy, breaker and unwanted marks.
  void Enter(Node& node, Phase phase);
};

}  // namespace autoscaler::reconciler
