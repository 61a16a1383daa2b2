#pragma once

#include "absl/functional/function_ref.h"
#include "autoscaler/planner.h"

namespace autoscaler::planner {

// The plan for the fleet, unless a limit keeps work waiting while a minimum keeps idle nodes of a
// family that are too small for it. Then as few of those go as let the most work run.
Plan PlanGivingWay(const Policy& policy, const Snapshot& snapshot, const Fleet& fleet,
                   absl::FunctionRef<Plan(const Fleet&)> plan_for);

}  // namespace autoscaler::planner
