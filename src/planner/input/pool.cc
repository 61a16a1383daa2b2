#include "planner/input/pool.h"

#include <algorithm>
#include <numeric>

#include "planner/cutting_stock/market.h"

namespace autoscaler::planner {

Pool UnionOf(Pool a, const Pool& b) {
  for (size_t type = 0; type < a.size(); ++type) a[type] = std::max(a[type], b[type]);
  return a;
}

double CostOf(const Census& census, const Pool& pool) {
  double cost = 0;
  for (size_t type = 0; type < pool.size(); ++type) {
    cost += census.catalog[type].cost * static_cast<double>(pool[type]);
  }
  return cost;
}

int64_t TypeHeadroom(const Census& census, const Pool& pool, int type) {
  const int64_t limit = std::min(census.catalog[type].config->max_workers, kUnbounded);
  return std::max<int64_t>(limit - census.types[type].running - pool[type], 0);
}

int64_t OverallHeadroom(const Census& census, const Pool& pool) {
  const int64_t workers = std::accumulate(pool.begin(), pool.end(), census.running);
  return std::max<int64_t>(std::min(census.policy.max_workers, kUnbounded) - workers, 0);
}

double BudgetHeadroom(const Census& census, const Pool& pool) {
  if (!census.policy.max_price_per_hour) return kNoBudget;
  double left = *census.policy.max_price_per_hour - census.running_price;
  for (size_t type = 0; type < pool.size(); ++type) {
    left -= census.catalog[type].price * static_cast<double>(pool[type]);
  }
  return left;
}

int64_t Launchable(const Census& census, const Pool& pool, int type) {
  if (census.catalog[type].IsUnavailable()) return 0;
  return std::min({TypeHeadroom(census, pool, type), OverallHeadroom(census, pool),
                   Affordable(BudgetHeadroom(census, pool), census.catalog[type].price)});
}

}  // namespace autoscaler::planner
