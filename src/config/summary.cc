#include "config/summary.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "model/family.h"
#include "model/offering_ref.h"
#include "model/schedule.h"
#include "support/terminal_text.h"

namespace autoscaler::config {
namespace {

// The lowest and the highest price among the type's offerings. Unset if none has a price.
std::optional<Bounds> PriceRange(const NodeType& type) {
  std::optional<Bounds> range;
  for (const OfferingRef& offering : OfferingsOf(type)) {
    const std::optional<double> price = offering.price_per_hour();
    if (!price) continue;
    range = range ? Bounds{std::min(range->min, *price), std::max(range->max, *price)}
                  : Bounds{*price, *price};
  }
  return range;
}

double DearestPrice(const NodeType& type) { return PriceRange(type).value_or(Bounds{0, 0}).max; }

// The price of the head, all min_workers, and the most expensive workers up to max_workers.
double HighestPrice(const Policy& policy) {
  double price = DearestPrice(*policy.FindType(policy.head_node_type));
  int64_t places = policy.max_workers;
  std::vector<std::pair<double, int64_t>> above_minimums;
  for (const NodeType& type : policy.node_types) {
    price += DearestPrice(type) * static_cast<double>(type.min_workers);
    places -= type.min_workers;
    above_minimums.emplace_back(DearestPrice(type), type.max_workers - type.min_workers);
  }
  std::ranges::sort(above_minimums, std::greater());
  for (const auto& [each, most] : above_minimums) {
    const int64_t count = std::min(places, most);
    price += each * static_cast<double>(count);
    places -= count;
  }
  return price;
}

std::string DescribeHighestPrice(const Policy& policy) {
  std::vector<std::string> unpriced;
  bool any_priced = false;
  for (const NodeType& type : policy.node_types) {
    if (type.max_workers == 0 && type.name != policy.head_node_type) continue;
    any_priced = any_priced || PriceRange(type);
    if (!PriceRange(type)) unpriced.push_back(type.name);
  }
  if (!any_priced) return "unknown, since no type has a price_per_hour";
  const double price = HighestPrice(policy);
  if (price == 0 && !unpriced.empty()) {
    return absl::StrCat("unknown, for want of a price_per_hour for ",
                        absl::StrJoin(unpriced, ", "));
  }
  const double cap = policy.max_price_per_hour.value_or(price);
  std::string text = Dollars(std::min(price, cap)) + " an hour";
  if (cap < price) text += ", set by max_price_per_hour";
  if (!unpriced.empty()) {
    absl::StrAppend(&text, ", without ", absl::StrJoin(unpriced, ", "), " (no price_per_hour)");
  }
  return text;
}

std::string DescribePrice(const NodeType& type) {
  const std::optional<Bounds> range = PriceRange(type);
  return range ? Dollars(range->min) + (range->min < range->max ? "+" : "") : "?";
}

std::string DescribeFamily(const NodeType& type, const Family& family) {
  const std::string markets =
      family.spot && family.on_demand ? "spot or on_demand" : std::string(MarketName(family.spot));
  std::string names = absl::StrJoin(family.instance_types, ", ");
  if (names.empty()) names = "all instance types";
  if (!family.gpu_models.empty())
    absl::StrAppend(&names, " with ", absl::StrJoin(family.gpu_models, " or "));
  return absl::StrCat(
      type.offerings.empty() ? "chosen" : absl::StrCat(type.offerings.size(), " offerings"),
      " from ", names, " (", markets, ")");
}

std::string DescribeHosts(const NodeType& type) {
  if (type.family) return DescribeFamily(type, *type.family);
  return absl::StrCat(
      type.hosts_per_replica > 1 ? absl::StrCat(type.hosts_per_replica, " hosts of ") : "",
      type.resources.empty() ? "to be inferred" : type.resources.ToString());
}

std::string DescribeSparesAndSchedules(const Policy& policy) {
  std::string text;
  for (const NodeType& type : policy.node_types) {
    if (type.spare_workers == 0) continue;
    absl::StrAppend(&text, "Spare workers of ", Escaped(type.name), ": ", type.spare_workers, "\n");
  }
  for (const Schedule& schedule : policy.schedules) {
    if (schedule.name.empty()) continue;
    absl::StrAppend(&text, "Schedule ", Escaped(schedule.name), ": ",
                    Escaped(DescribeSchedule(schedule)), "\n");
  }
  return text;
}

}  // namespace

std::string Summarize(const ClusterConfig& config, const catalog::Facts& facts) {
  const Policy policy = catalog::PolicyInForce(config.policy, facts);
  int width = 4;
  int64_t least = 0;
  int64_t most = 0;
  for (const NodeType& type : policy.node_types) {
    width = std::max(width, static_cast<int>(Escaped(type.name).size()));
    least += type.min_workers;
    most += type.max_workers;
  }
  std::string text = absl::StrFormat("Cluster %s on %s, with head %s\n  %-*s  %5s  %5s  %8s  %s\n",
                                     Escaped(config.cluster_name), config.provider_type,
                                     Escaped(policy.head_node_type), width, "TYPE", "MIN", "MAX",
                                     "PRICE", "RESOURCES");
  for (const NodeType& type : policy.node_types) {
    absl::StrAppendFormat(&text, "  %-*s  %5d  %5d  %8s  %s\n", width, Escaped(type.name),
                          type.min_workers, type.max_workers, DescribePrice(type),
                          Escaped(DescribeHosts(type)));
  }
  absl::StrAppend(&text, "Workers: ", least, " to ", std::min(most, policy.max_workers), "\n",
                  DescribeSparesAndSchedules(policy),
                  "Highest possible price: ", Escaped(DescribeHighestPrice(policy)), "\n");
  return text;
}

}  // namespace autoscaler::config
