#include "launcher/up_prices.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/family_offerings.h"
#include "catalog/looked_up_prices.h"
#include "config/provider_descriptor.h"
#include "model/offering_ref.h"

namespace autoscaler::launcher {
std::vector<std::string> UnknownPriceWarnings(const Cluster& cluster, const Policy& policy,
                                              const daemon::TypeDescriptions& lookup) {
  std::vector<std::string> warnings;
  if (!policy.max_price_per_hour) return warnings;
  for (const NodeType& type : policy.node_types) {
    if (HasSomePrice(type)) continue;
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

absl::Status CheckFamiliesHaveOfferings(const Policy& policy,
                                        const daemon::TypeDescriptions& lookup) {
  for (const NodeType& type : policy.node_types) {
    std::string why = catalog::WhyFamilyIsEmpty(type);
    const bool is_refused = lookup.refused.contains(type.name);
    if (why.empty() || (type.undescribed && !is_refused) || type.max_workers == 0) continue;
    if (is_refused) why = absl::StrJoin(lookup.warnings.at(type.name), "; ");
    return absl::InvalidArgumentError(absl::StrCat("node type ", type.name, ": ", why));
  }
  return absl::OkStatus();
}

Value PricesForHead(const Cluster& cluster, const daemon::TypeDescriptions& lookup) {
  Value prices;
  for (const NodeType& type : cluster.config.policy.node_types) {
    const auto told = lookup.facts.types.find(type.name);
    if (told != lookup.facts.types.end()) catalog::AddLookedUpPrices(type, told->second, prices);
  }
  return prices;
}

}  // namespace autoscaler::launcher
