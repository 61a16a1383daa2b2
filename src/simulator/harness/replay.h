#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/policy.h"
#include "history/history.h"
#include "simulator/harness/outcome.h"
#include "simulator/harness/workload.h"

// A recorded history as a workload.
namespace autoscaler::harness {

// Gives each type that has not been edited since the resources that its nodes really had.
void AddSeenResources(const history::History& history, Policy& policy);

// Fails if there is too much work to simulate.
absl::StatusOr<Workload> WorkloadOf(const history::History& history,
                                    const std::vector<Policy>& policies);

// Sets what really happened beside the outcomes of WorkloadOf, and notes where they fall short.
void AddRecorded(const history::History& history, const Workload& workload, Results& results);

}  // namespace autoscaler::harness
