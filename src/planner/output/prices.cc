#include "planner/output/prices.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace autoscaler::planner {

void PricePlan(const ClusterState& cluster, const PendingCounts& counts,
               const PoolLaunches& launches, Plan& plan) {
  const auto add_replica = [&](size_t replica) {
    const std::optional<double> price = cluster.PriceOf(replica);
    plan.cluster_price_per_hour += price.value_or(0);
    plan.unpriced_replicas += price ? 0 : 1;
  };
  for (const Kept& kept : plan.kept) add_replica(kept.replica);
  for (size_t offering = 0; offering < counts.size(); ++offering) {
    const std::vector<size_t>& booting = cluster.workers[offering].booting;
    const int64_t staying = std::min(counts[offering], std::ssize(booting));
    for (int64_t position = 0; position < staying; ++position) add_replica(booting[position]);
    for (const auto& [pool, count] : launches[offering]) {
      plan.launch_price_per_hour += pool.price_per_hour().value_or(0) * static_cast<double>(count);
      plan.unpriced_launches += pool.price_per_hour() ? 0 : count;
    }
  }
  plan.cluster_price_per_hour += plan.launch_price_per_hour;
  plan.unpriced_replicas += plan.unpriced_launches;
}

}  // namespace autoscaler::planner
