#include "planner/output/obstacles.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "planner/cutting_stock/market.h"

namespace autoscaler::planner {

Obstacles ObstaclesTo(const Census& census, const Pool& pool, int type) {
  const TypeInfo& info = census.catalog[type];
  const NodeType& config = *info.config;
  std::vector<std::string> limits;
  if (TypeHeadroom(census, pool, type) == 0 || Launchable(census, pool, type) > 0) {
    limits.push_back(absl::StrCat("that type's limit (max_workers: ", config.max_workers, ")"));
  }
  if (OverallHeadroom(census, pool) == 0) {
    limits.push_back(
        absl::StrCat("the cluster's limit (max_workers: ", census.policy.max_workers, ")"));
  }
  const bool is_at_maximum = !limits.empty();
  const std::string budget = absl::StrCat(
      "the budget (max_price_per_hour: ", census.policy.max_price_per_hour.value_or(0), ")");
  const bool is_too_dear = Affordable(BudgetHeadroom(census, pool), info.price) == 0;
  if (is_too_dear) limits.push_back(budget);

  std::vector<std::string> phrases;
  if (!limits.empty()) {
    phrases.push_back(
        absl::StrCat("more of ", config.name, " would exceed ", absl::StrJoin(limits, " and ")));
  }
  if (info.lacks_price_for_budget) {
    phrases.push_back(absl::StrCat("the price of ", config.name, " is unknown, so ", budget,
                                   " allows none until its price_per_hour is set"));
  }
  if (info.back_off != nullptr) {
    phrases.push_back(absl::StrCat(config.name, " is in back-off: ", *info.back_off));
  }
  return {.cause = is_at_maximum                                ? UnplacedCause::kLimit
                   : is_too_dear || info.lacks_price_for_budget ? UnplacedCause::kBudget
                                                                : UnplacedCause::kBackOff,
          .text = absl::StrJoin(phrases, "; ")};
}

}  // namespace autoscaler::planner
