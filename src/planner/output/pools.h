#pragma once

#include <vector>

#include "planner/input/cluster_state.h"
#include "planner/input/pending_counts.h"

namespace autoscaler::planner {

struct PoolLaunch {
  OfferingRef offering;
  int64_t count = 0;
};

// By offering: what its new replicas are bought as, in their order. No count is zero.
using PoolLaunches = std::vector<std::vector<PoolLaunch>>;

// The replicas of `counts` that are not booting yet, each bought as the planned offering.
PoolLaunches CheapestLaunches(const ClusterState& cluster, const PendingCounts& counts);

// The same, but spread over spot pools as far as the budget allows, because a cloud reclaims the
// machines of one pool together. Each replica goes to the pool of the lowest price, where a pool's
// price is raised by its share of those replicas: it counts double if the pool has them all.
PoolLaunches SpreadLaunches(const ClusterState& cluster, const PendingCounts& counts);

}  // namespace autoscaler::planner
