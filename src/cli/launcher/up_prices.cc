#include "cli/launcher/up_prices.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "config/tables/providers.h"
#include "model/looked_up_prices.h"

namespace autoscaler::cli {
namespace {

bool ProviderMayKnowPrices(const Cluster& cluster) {
  return config::FindProvider(cluster.config.provider_type)->may_know_prices;
}

}  // namespace

TypeLookup LookUpPrices(const Cluster& cluster) {
  const Policy& policy = cluster.config.policy;
  const bool has_all = std::ranges::all_of(
      policy.node_types, [](const NodeType& type) { return type.price_per_hour.has_value(); });
  return has_all || !ProviderMayKnowPrices(cluster) ? TypeLookup{policy} : LookUpTypes(cluster);
}

std::vector<std::string> UnknownPriceWarnings(const Cluster& cluster, const TypeLookup& lookup) {
  std::vector<std::string> warnings;
  if (!lookup.policy.max_price_per_hour) return warnings;
  for (const NodeType& type : lookup.policy.node_types) {
    if (type.price_per_hour) continue;
    const auto said = lookup.warnings.find(type.name);
    const std::string fix = said == lookup.warnings.end() || said->second.empty()
                                ? "set its price_per_hour"
                                : absl::StrJoin(said->second, "; ");
    if (type.max_workers > 0 && ProviderMayKnowPrices(cluster)) {
      warnings.push_back(absl::StrCat("under max_price_per_hour, ", type.name,
                                      " is not launched until its price_per_hour is set or the "
                                      "daemon finds a price: ",
                                      fix));
    }
    if (type.name == lookup.policy.head_node_type) {
      warnings.push_back(
          absl::StrCat("max_price_per_hour leaves out the head, whose price is unknown: ", fix));
    }
  }
  return warnings;
}

Value PricesForHead(const Cluster& cluster, const TypeLookup& lookup) {
  Value prices;
  for (const NodeType& type : cluster.config.policy.node_types) {
    const NodeType* found = lookup.policy.FindType(type.name);
    if (type.price_per_hour || found == nullptr || !found->price_per_hour) continue;
    AddLookedUpPrice(type, *found->price_per_hour, prices);
  }
  return prices;
}

}  // namespace autoscaler::cli
