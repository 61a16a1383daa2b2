#pragma once

#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "model/event.h"
#include "model/records.h"
#include "reconciler/commands.h"
#include "reconciler/inputs.h"
#include "reconciler/state.h"

namespace autoscaler::reconciler {

struct StepResult {
  std::vector<Command> commands;
  std::vector<Event> events;
  // Those of the snapshot that a new one has replaced, for whoever can use their memory again.
  std::vector<RayNode> replaced_raylets;
};

// Decides which machines exist. It has no I/O, clock or thread: its driver takes snapshots and
// listings at its own pace, runs the commands, and passes the answers back as inputs.
class Reconciler {
 public:
  // `records` are those of the last Save, or empty on a first run. nullopt means that they were
  // lost: the reconciler then waits for listings to catch up before it launches.
  Reconciler(Settings settings, PolicyLoaded config, std::optional<Records> records,
             absl::Time now);

  // Time-outs are noticed only here, so call it now and then even with no inputs.
  StepResult Step(std::vector<Input> inputs, absl::Time now);

  // Whether machines are coming or going, so that listings are worth taking more often.
  bool AwaitsListing() const { return awaits_listing_; }

  const State& state() const { return state_; }

 private:
  State state_;
  // Kept, since the loop asks far more often than it steps.
  bool awaits_listing_ = false;
};

// May take seconds.
PlanFinished RunPlan(const PlanInBackground& command);

// For `autoscaler plan`: plans on a copy of a reconciler's state, as the next round would. The
// caller may have added demand to the snapshot. The replicas and unavailable types of `supposed`
// are added to the fleet. `config`, if set, replaces the config in force.
void Replan(State& state, const Fleet& supposed, std::optional<PolicyLoaded> config,
            absl::Time now);

// Why nothing can be launched, or removed, at present. Empty if it can.
std::string LaunchHold(const State& state, absl::Time now);
std::string RemovalHold(const State& state, absl::Time now);

// The node ids of the raylets whose work should be asked about now, the most pressing first.
std::vector<std::string> RayletsToSurvey(const State& state, absl::Time now);

// False for Timing::edit_hold after an edit of the types, since Ray may cancel infeasible work.
bool MayReportInfeasible(const State& state, absl::Time now);

// A config edit that would end running work, and is still within Timing::edit_hold.
struct HeldEdit {
  absl::Time until;
  // The plan's removals of busy machines.
  std::vector<const Removal*> busy;
};

// While an edit is held, no node is removed for being over a limit or of a type that is gone.
std::optional<HeldEdit> FindHeldEdit(const State& state, absl::Time now);

}  // namespace autoscaler::reconciler
