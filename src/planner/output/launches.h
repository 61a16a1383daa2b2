#pragma once

#include "autoscaler/plan.h"
#include "planner/output/pools.h"
#include "planner/sizing/sizing.h"

namespace autoscaler::planner {

// Fills in `launch`: the sizing's replicas beyond those already booting, with the reasons.
void DecideLaunches(const ClusterState& cluster, const Workload& pending, const Sizing& sizing,
                    const PoolLaunches& launches, Plan& plan);

}  // namespace autoscaler::planner
