#pragma once

#include "autoscaler/plan.h"
#include "planner/input/pending_counts.h"

namespace autoscaler::planner {

// Fills in the prices of a plan that has its `kept`, and counts the replicas that they leave out.
void PricePlan(const ClusterState& cluster, const PendingCounts& counts, Plan& plan);

}  // namespace autoscaler::planner
