#include "launcher/up_prices.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/looked_up_prices.h"
#include "config/provider_descriptor.h"

namespace autoscaler::launcher {
daemon::TypeDescriptions LookUpPrices(const Cluster& cluster) {
  const Policy& policy = cluster.config.policy;
  const bool has_all = std::ranges::all_of(
      policy.node_types, [](const NodeType& type) { return type.price_per_hour.has_value(); });
  return has_all || !cluster.config.provider().may_know_prices
             ? daemon::TypeDescriptions()
             : daemon::DescribeTypes(cluster.config, *cluster.provider);
}

std::vector<std::string> UnknownPriceWarnings(const Cluster& cluster,
                                              const daemon::TypeDescriptions& lookup) {
  const Policy policy = catalog::PolicyInForce(cluster.config.policy, lookup.facts);
  std::vector<std::string> warnings;
  if (!policy.max_price_per_hour) return warnings;
  for (const NodeType& type : policy.node_types) {
    if (type.price_per_hour) continue;
    const auto said = lookup.warnings.find(type.name);
    const std::string fix = said == lookup.warnings.end() || said->second.empty()
                                ? "set its price_per_hour"
                                : absl::StrJoin(said->second, "; ");
    if (type.max_workers > 0 && cluster.config.provider().may_know_prices) {
      warnings.push_back(absl::StrCat("under max_price_per_hour, ", type.name,
                                      " is not launched until its price_per_hour is set or the "
                                      "daemon finds a price: ",
                                      fix));
    }
    if (type.name == policy.head_node_type) {
      warnings.push_back(
          absl::StrCat("max_price_per_hour leaves out the head, whose price is unknown: ", fix));
    }
  }
  return warnings;
}

Value PricesForHead(const Cluster& cluster, const daemon::TypeDescriptions& lookup) {
  Value prices;
  for (const NodeType& type : cluster.config.policy.node_types) {
    const auto told = lookup.facts.types.find(type.name);
    if (type.price_per_hour || told == lookup.facts.types.end() || !told->second.price_per_hour)
      continue;
    catalog::AddLookedUpPrice(type, *told->second.price_per_hour, prices);
  }
  return prices;
}

}  // namespace autoscaler::launcher
