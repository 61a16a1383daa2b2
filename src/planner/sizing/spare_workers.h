#pragma once

#include "absl/functional/function_ref.h"
#include "autoscaler/planner.h"

namespace autoscaler::planner {

// Changes a finished plan so that each type has its `spare_workers` besides the replicas that run
// work or are to get some. They come after all work: they give way while work waits for the
// cluster's max_workers or its budget. `plan_at_rest` plans for a cluster without demand.
void AddSpareWorkers(const Policy& policy, const Fleet& fleet,
                     absl::FunctionRef<Plan(const Policy&, const Fleet&)> plan_at_rest, Plan& plan);

}  // namespace autoscaler::planner
