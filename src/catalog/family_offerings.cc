#include "catalog/family_offerings.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/family.h"

namespace autoscaler::catalog {
namespace {

// The on-demand price of each instance type. Stored prices are filled in on the way.
PriceList SettleOnDemandPrices(const PriceList& stored, std::vector<Offering>& listed) {
  PriceList prices;
  for (Offering& offering : listed) {
    const auto known = stored.find(offering.instance_type);
    if (known != stored.end()) prices.insert(*known);
    if (offering.spot) continue;
    if (!offering.price_per_hour && known != stored.end()) offering.price_per_hour = known->second;
    if (offering.price_per_hour) prices[offering.instance_type] = *offering.price_per_hour;
  }
  return prices;
}

void DropUnpricedBesidePriced(const Family& family, std::vector<Offering>& offerings) {
  std::array<bool, 2> market_has_prices{};
  for (const Offering& offering : offerings) {
    market_has_prices[offering.spot ? 1 : 0] |= offering.price_per_hour.has_value();
  }
  std::erase_if(offerings, [&](const Offering& offering) {
    return !offering.price_per_hour && market_has_prices[offering.spot ? 1 : 0] &&
           std::ranges::count(family.instance_types, offering.instance_type) == 0;
  });
}

}  // namespace

void AddFamilyOfferings(std::vector<Offering> listed, const PriceList& stored, NodeType& type) {
  if (!type.family) type.family.emplace();
  const Family& family = *type.family;
  const PriceList on_demand = SettleOnDemandPrices(stored, listed);
  std::ranges::stable_sort(listed, {}, &Offering::instance_type);
  type.offerings.clear();
  std::string judged;
  for (Offering& offering : listed) {
    const std::string& name = offering.instance_type;
    if (std::exchange(judged, name) != name && !AdmitsMachine(family, offering)) {
      type.ruled_out.insert(name);
    }
    if (type.ruled_out.contains(name) || !AdmitsMarket(family, offering.spot)) continue;
    const auto ceiling = on_demand.find(name);
    if (offering.spot && ceiling != on_demand.end() && offering.price_per_hour >= ceiling->second) {
      offering.withheld = "it costs as much as on demand";
    }
    offering.id = FamilyOfferingId(offering);
    offering.limit.reset();
    if (!type.resources.empty())
      offering.resources = offering.resources.OverriddenBy(type.resources);
    if (offering.quota.empty())
      offering.quota = absl::StrCat(type.name, " ", MarketName(offering.spot));
    type.offerings.push_back(std::move(offering));
  }
  DropUnpricedBesidePriced(family, type.offerings);
}

std::string WhyFamilyIsEmpty(const NodeType& type) {
  if (!type.family || !type.offerings.empty()) return "";
  if (type.undescribed) return "the provider has not listed its offerings";
  return type.ruled_out.empty()
             ? "none of its instance_types is offered in its markets and zones, for the "
               "architecture of its image"
             : "no offering matches its instance_types, markets and bounds; unusual machines, such "
               "as burstable or metal ones, must be named";
}

std::vector<std::string> FamilyWarnings(const NodeType& type) {
  if (!type.family || type.offerings.empty()) return {};
  std::vector<std::string> warnings;
  for (const std::string& pattern : type.family->instance_types) {
    const auto matches = [&](const Offering& offering) {
      return MatchesInstanceType(pattern, offering.instance_type);
    };
    if (pattern.starts_with('!') || std::ranges::any_of(type.offerings, matches)) continue;
    warnings.push_back(absl::StrCat("'", pattern,
                                    "' in instance_types adds no offering; check its ",
                                    "spelling, the bounds and the architecture of the image"));
  }
  const bool names_markets = !type.family->instance_types.empty();
  for (const bool spot : {true, false}) {
    if (names_markets && AdmitsMarket(*type.family, spot) &&
        std::ranges::count(type.offerings, spot, &Offering::spot) == 0) {
      warnings.push_back(absl::StrCat("'", MarketName(spot), "' in markets adds no offering"));
    }
  }
  return warnings;
}

std::string UsualArchitecture(const Family& family,
                              const std::vector<MachineOfArchitecture>& machines) {
  constexpr char kUsual[] = "x86_64";
  std::set<std::string> admitted;
  for (const auto& [machine, architecture] : machines) {
    if (AdmitsMachine(family, machine)) admitted.insert(architecture);
  }
  return admitted.empty() || admitted.contains(kUsual) ? kUsual : *admitted.begin();
}

}  // namespace autoscaler::catalog
