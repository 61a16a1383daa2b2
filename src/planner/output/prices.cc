#include "planner/output/prices.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace autoscaler::planner {

void PricePlan(const Census& census, const Pool& pool, Plan& plan) {
  const auto add_replica = [&](size_t replica) {
    const std::optional<double> price = census.PriceOf(replica);
    plan.cluster_price_per_hour += price.value_or(0);
    plan.unpriced_replicas += price ? 0 : 1;
  };
  for (const Kept& kept : plan.kept) add_replica(kept.replica);
  for (size_t type = 0; type < pool.size(); ++type) {
    const std::vector<size_t>& booting = census.types[type].booting;
    const int64_t staying = std::min(pool[type], std::ssize(booting));
    for (int64_t position = 0; position < staying; ++position) add_replica(booting[position]);
    const int64_t launches = pool[type] - staying;
    const TypeInfo& info = census.catalog[type];
    plan.launch_price_per_hour += info.price * static_cast<double>(launches);
    plan.unpriced_launches += info.config->price_per_hour ? 0 : launches;
  }
  plan.cluster_price_per_hour += plan.launch_price_per_hour;
  plan.unpriced_replicas += plan.unpriced_launches;
}

}  // namespace autoscaler::planner
