#include "planner/input/pending_counts.h"

#include <algorithm>
#include <numeric>

#include "planner/cutting_stock/market.h"

namespace autoscaler::planner {

PendingCounts UnionOf(PendingCounts a, const PendingCounts& b) {
  for (size_t offering = 0; offering < a.size(); ++offering)
    a[offering] = std::max(a[offering], b[offering]);
  return a;
}

double CostOf(const ClusterState& cluster, const PendingCounts& counts) {
  double cost = 0;
  for (size_t offering = 0; offering < counts.size(); ++offering) {
    cost += cluster.offerings[offering].cost * static_cast<double>(counts[offering]);
  }
  return cost;
}

int64_t WorkersOfType(const ClusterState& cluster, const PendingCounts& counts, int type) {
  const auto& [first, end, running] = cluster.types[type];
  return std::accumulate(counts.begin() + first, counts.begin() + end, running);
}

int64_t OwnHeadroom(const ClusterState& cluster, const PendingCounts& counts, int offering) {
  const int64_t taken = cluster.workers[offering].running + counts[offering];
  return std::max<int64_t>(cluster.offerings[offering].limit - taken, 0);
}

int64_t TypeHeadroom(const ClusterState& cluster, const PendingCounts& counts, int type) {
  const int64_t limit = std::min(cluster.policy.node_types[type].max_workers, kUnbounded);
  return std::max<int64_t>(limit - WorkersOfType(cluster, counts, type), 0);
}

int64_t Headroom(const ClusterState& cluster, const PendingCounts& counts, int offering) {
  const int64_t own = OwnHeadroom(cluster, counts, offering);
  const int type = cluster.offerings[offering].type_index;
  if (own == 0 || !cluster.types[type].HasSeveralOfferings()) return own;
  return std::min(own, TypeHeadroom(cluster, counts, type));
}

int64_t OverallHeadroom(const ClusterState& cluster, const PendingCounts& counts) {
  const int64_t workers = std::accumulate(counts.begin(), counts.end(), cluster.running);
  return std::max<int64_t>(std::min(cluster.policy.max_workers, kUnbounded) - workers, 0);
}

double BudgetHeadroom(const ClusterState& cluster, const PendingCounts& counts) {
  if (!cluster.policy.max_price_per_hour) return kNoBudget;
  double left = *cluster.policy.max_price_per_hour - cluster.running_price;
  for (size_t offering = 0; offering < counts.size(); ++offering) {
    left -= cluster.offerings[offering].price * static_cast<double>(counts[offering]);
  }
  return left;
}

int64_t Launchable(const ClusterState& cluster, const PendingCounts& counts, int offering) {
  if (cluster.offerings[offering].IsUnavailable()) return 0;
  return std::min({Headroom(cluster, counts, offering), OverallHeadroom(cluster, counts),
                   Affordable(BudgetHeadroom(cluster, counts), cluster.offerings[offering].price)});
}

}  // namespace autoscaler::planner
