#pragma once

#include "autoscaler/plan.h"
#include "planner/sizing/sizing.h"

namespace autoscaler::planner {

// Fills in `terminate` and `kept` of a plan that has its launches.
void DecideRemovals(const ClusterState& cluster, const Workload& pending, const Workload& floor,
                    const Sizing& sizing, Plan& plan);

}  // namespace autoscaler::planner
