#include "planner/output/obstacles.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "planner/cutting_stock/market.h"

namespace autoscaler::planner {

namespace {

std::string QuoteLimit(int64_t limit, const std::optional<LoweredLimit>& lowered) {
  return absl::StrCat("(max_workers: ", limit, lowered ? " " + lowered->when : "", ")");
}

}  // namespace

Obstacles ObstaclesTo(const ClusterState& cluster, const PendingCounts& counts, int offering) {
  const OfferingInfo& info = cluster.offerings[offering];
  const std::string& name = info.Name();
  if (info.IsUnlisted()) {
    return {UnplacedCause::kUnknownResources,
            absl::StrCat(name, " has no offerings so far; `autoscaler offerings` says why")};
  }
  std::vector<std::string> limits;
  const bool is_used_up = info.own_limit() && OwnHeadroom(cluster, counts, offering) == 0;
  if (is_used_up && info.limit == 1) return {UnplacedCause::kLimit, name + " is in use"};
  if (is_used_up && TypeHeadroom(cluster, counts, info.type_index) > 0) {
    limits.push_back(absl::StrCat("the ", info.limit, " that can be had"));
  } else if (Headroom(cluster, counts, offering) == 0 ||
             Launchable(cluster, counts, offering) > 0) {
    limits.push_back("that type's limit " +
                     QuoteLimit(info.type().max_workers, info.type().lowered_limit));
  }
  if (OverallHeadroom(cluster, counts) == 0) {
    limits.push_back("the cluster's limit " +
                     QuoteLimit(cluster.policy.max_workers, cluster.policy.lowered_limit));
  }
  const bool is_at_maximum = !limits.empty();
  const std::string budget = absl::StrCat(
      "the budget (max_price_per_hour: ", cluster.policy.max_price_per_hour.value_or(0), ")");
  const bool is_too_dear = Affordable(BudgetHeadroom(cluster, counts), info.price) == 0;
  if (is_too_dear) limits.push_back(budget);

  std::vector<std::string> phrases;
  if (!limits.empty()) {
    phrases.push_back(absl::StrCat("more of ", info.type().family ? info.type().name : name,
                                   " would exceed ", absl::StrJoin(limits, " and ")));
  }
  if (info.lacks_price_for_budget) {
    phrases.push_back(absl::StrCat("the price of ", name, " is unknown, so ", budget,
                                   " allows none until its price_per_hour is set"));
  }
  if (info.backoff != nullptr) {
    phrases.push_back(absl::StrCat(name, " is in backoff: ", *info.backoff));
  }
  return {.cause = is_at_maximum                                ? UnplacedCause::kLimit
                   : is_too_dear || info.lacks_price_for_budget ? UnplacedCause::kBudget
                                                                : UnplacedCause::kBackOff,
          .text = absl::StrJoin(phrases, "; ")};
}

}  // namespace autoscaler::planner
