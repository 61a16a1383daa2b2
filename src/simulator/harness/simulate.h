#pragma once

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/policy.h"
#include "reconciler/state.h"
#include "simulator/harness/outcome.h"
#include "simulator/harness/workload.h"

// The harness runs the autoscaler against simulator/world. rig/ is the daemon in virtual
// time and the faults that can strike it, which the fault suite uses too. The rest is `autoscaler
// simulate`: it reads a workload, meters the rig under it, and reports the outcome.
namespace autoscaler::harness {

using StepListener = std::function<void(const reconciler::State&, absl::Time)>;

// Runs the workload on each policy, until its `until` or else until all of them have come to rest,
// so that their outcomes cover the same time. The same inputs give the same outcomes.
absl::StatusOr<std::vector<Outcome>> Simulate(const std::vector<Policy>& policies,
                                              const Workload& workload,
                                              const StepListener& on_step = nullptr);

}  // namespace autoscaler::harness
