#pragma once

#include "absl/container/flat_hash_map.h"
#include "daemon/report/reason.h"
#include "reconciler/reconciler.h"

namespace autoscaler::daemon {

// What a busy machine holds: "busy, using {CPU: 4}".
std::string DescribeWork(const reconciler::State& state, const reconciler::Machine& machine);

// How far a booting machine has come, in a few words.
absl::string_view BootStage(const reconciler::Machine& machine);

// Why each machine is in its state. It refers to `state`.
class NodeReasons {
 public:
  NodeReasons(const reconciler::State& state, absl::Time now);

  Reason Of(const reconciler::Machine& machine) const;

 private:
  Reason OfRunning(const reconciler::Machine& machine) const;
  Reason OfKept(const reconciler::Machine& machine, KeepCause cause) const;

  const reconciler::State& state_;
  const absl::Time now_;
  const std::optional<reconciler::HeldEdit> held_edit_;
  absl::flat_hash_map<absl::string_view, KeepCause> kept_;
  absl::flat_hash_map<absl::string_view, const Removal*> unwanted_;
};

}  // namespace autoscaler::daemon
