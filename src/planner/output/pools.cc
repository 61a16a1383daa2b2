#include "planner/output/pools.h"

#include <algorithm>

namespace autoscaler::planner {
namespace {

// A larger launch is dealt out several replicas at a time.
constexpr int64_t kMostTurns = 256;

// `budget` is what is left for paying more than the planned price.
std::vector<PoolLaunch> Spread(const OfferingInfo& planned, int64_t count, double& budget) {
  const std::vector<SpotPool>& pools = planned.pools;
  std::vector<PoolLaunch> launches;
  int64_t all = 0;
  for (const SpotPool& pool : pools) {
    launches.push_back({pool.offering});
    all += pool.replicas;
  }
  const int64_t per_turn = (count + kMostTurns - 1) / kMostTurns;
  for (int64_t left = count; left > 0;) {
    const int64_t dealt = std::min(left, per_turn);
    all += dealt;
    const auto extra = [&](size_t pool) {
      return (pools[pool].offering.price_per_hour().value_or(0) - planned.price) *
             static_cast<double>(dealt);
    };
    const auto crowded_price = [&](size_t pool) {
      const auto held = static_cast<double>(pools[pool].replicas + launches[pool].count);
      return pools[pool].weighted_price * (1 + held / static_cast<double>(all));
    };
    size_t best = 0;
    for (size_t pool = 1; pool < pools.size(); ++pool) {
      if (extra(pool) <= budget && crowded_price(pool) < crowded_price(best)) best = pool;
    }
    budget -= extra(best);
    launches[best].count += dealt;
    left -= dealt;
  }
  std::erase_if(launches, [](const PoolLaunch& launch) { return launch.count == 0; });
  return launches;
}

}  // namespace

PoolLaunches CheapestLaunches(const ClusterState& cluster, const PendingCounts& counts) {
  PoolLaunches launches(counts.size());
  for (size_t offering = 0; offering < counts.size(); ++offering) {
    const int64_t count = counts[offering] - std::ssize(cluster.workers[offering].booting);
    if (count > 0) launches[offering].push_back({cluster.offerings[offering], count});
  }
  return launches;
}

PoolLaunches SpreadLaunches(const ClusterState& cluster, const PendingCounts& counts) {
  PoolLaunches launches = CheapestLaunches(cluster, counts);
  double budget = BudgetHeadroom(cluster, counts);
  for (size_t offering = 0; offering < counts.size(); ++offering) {
    const OfferingInfo& planned = cluster.offerings[offering];
    if (launches[offering].empty() || planned.pools.size() < 2) continue;
    launches[offering] = Spread(planned, launches[offering].front().count, budget);
  }
  return launches;
}

}  // namespace autoscaler::planner
