#pragma once

#include "autoscaler/plan.h"
#include "planner/input/pending_counts.h"
#include "planner/output/pools.h"

namespace autoscaler::planner {

// Fills in the plan's prices and its counts of unpriced replicas. `kept` must be filled in already.
void PricePlan(const ClusterState& cluster, const PendingCounts& counts,
               const PoolLaunches& launches, Plan& plan);

}  // namespace autoscaler::planner
