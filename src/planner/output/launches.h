#pragma once

#include "autoscaler/plan.h"
#include "planner/sizing/sizing.h"

namespace autoscaler::planner {

// Fills in `launch`: what the pending counts has beyond the booting replicas, and what for.
void DecideLaunches(const ClusterState& cluster, const Workload& pending, const Sizing& sizing,
                    Plan& plan);

}  // namespace autoscaler::planner
