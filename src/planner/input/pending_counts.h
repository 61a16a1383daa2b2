#pragma once

#include <cstdint>
#include <vector>

#include "planner/input/cluster_state.h"

namespace autoscaler::planner {

// By offering, the replicas that are not running yet: booting, or to be launched.
using PendingCounts = std::vector<int64_t>;

// The larger count of each offering.
PendingCounts UnionOf(PendingCounts a, const PendingCounts& b);

// In the terms of OfferingInfo::cost.
double CostOf(const ClusterState& cluster, const PendingCounts& counts);

// The running workers of a node type, and its share of `counts`.
int64_t WorkersOfType(const ClusterState& cluster, const PendingCounts& counts, int type);

// The headroom left by the running workers and `counts` under, in order: the offering's own limit,
// its type's max_workers, the lesser of those two, the cluster's max_workers, and the budget.
int64_t OwnHeadroom(const ClusterState& cluster, const PendingCounts& counts, int offering);
int64_t TypeHeadroom(const ClusterState& cluster, const PendingCounts& counts, int type);
int64_t Headroom(const ClusterState& cluster, const PendingCounts& counts, int offering);
int64_t OverallHeadroom(const ClusterState& cluster, const PendingCounts& counts);
double BudgetHeadroom(const ClusterState& cluster, const PendingCounts& counts);
// How many more replicas of the offering may be launched now, under all limits and backoff.
int64_t Launchable(const ClusterState& cluster, const PendingCounts& counts, int offering);

}  // namespace autoscaler::planner
