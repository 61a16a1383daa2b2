#include "providers/aws/catalog/prices.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "model/status_macros.h"
#include "providers/aws/catalog/instance_types.h"
#include "support/clock.h"
#include "support/json.h"

namespace autoscaler::aws {
namespace {

constexpr absl::Duration kSpotPriceLife = absl::Minutes(30);
constexpr absl::Duration kListPriceLife = absl::Hours(24);
// For each call. Short, because private subnets often have no route to the Price List API.
constexpr absl::Duration kPricePatience = absl::Seconds(10);

std::optional<double> ParsePrice(const Value& text) {
  double price = 0;
  if (absl::SimpleAtod(text.AsString(), &price) && std::isfinite(price) && price > 0) return price;
  return std::nullopt;
}

using PriceMap = std::map<std::string, double>;

// The current prices in the configured zones, by "INSTANCE_TYPE/ZONE". Empty `types` means all.
absl::StatusOr<PriceMap> SpotPrices(const Cluster& cluster, const std::vector<std::string>& types,
                                    absl::Time deadline) {
  const std::vector<std::string> zones = cluster.Zones();
  Value parameters = Value::Map{
      {"InstanceTypes", StringList(types)},
      {"ProductDescriptions", StringList({"Linux/UNIX"})},
      {"StartTime", absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", WallNow(), absl::UTCTimeZone())},
      {"MaxResults", 1000}};
  if (!zones.empty()) parameters.Edit("Filters").Append(Filter("availability-zone", zones));
  ASSIGN_OR_RETURN(
      const Value::List history,
      cluster.api.Collect("DescribeSpotPriceHistory", parameters, "spotPriceHistorySet", deadline));
  std::map<std::string, std::pair<std::string, double>> latest_by_pool;
  for (const Value& entry : history) {
    const std::string zone = entry["availabilityZone"].AsString();
    const std::optional<double> price = ParsePrice(entry["spotPrice"]);
    if (!price || (!zones.empty() && std::ranges::count(zones, zone) == 0)) continue;
    auto& latest = latest_by_pool[absl::StrCat(entry["instanceType"].AsString(), "/", zone)];
    latest = std::max(latest, {entry["timestamp"].AsString(), *price});
  }
  if (latest_by_pool.empty())
    return absl::NotFoundError("it is not offered as spot in these zones");
  PriceMap prices;
  for (const auto& [pool, latest] : latest_by_pool) prices[pool] = latest.second;
  return prices;
}

std::optional<double> HourlyRate(const Value& product) {
  // Capacity blocks are listed under the same terms.
  const Value& market = product["product"]["attributes"]["marketoption"];
  if (market.AsString("OnDemand") != "OnDemand") return std::nullopt;
  for (const auto& [offer, term] : product["terms"]["OnDemand"].AsMap()) {
    for (const auto& [rate, dimension] : term["priceDimensions"].AsMap()) {
      for (const auto& [currency, amount] : dimension["pricePerUnit"].AsMap()) {
        if (const std::optional<double> price = ParsePrice(amount)) return price;
      }
    }
  }
  return std::nullopt;
}

// By instance type. Empty `types` means all; otherwise there must be one.
absl::StatusOr<PriceMap> ListPrices(Api& api, const std::vector<std::string>& types,
                                    absl::Time deadline) {
  Value::Map wanted = {{"regionCode", api.region()},
                       {"operatingSystem", "Linux"},
                       {"tenancy", "Shared"},
                       {"preInstalledSw", "NA"},
                       {"capacitystatus", "Used"}};
  for (const std::string& type : types) wanted.emplace_back("instanceType", type);
  Value parameters = Value::Map{{"ServiceCode", "AmazonEC2"}, {"MaxResults", 100}};
  for (const auto& [field, value] : wanted) {
    parameters.Edit("Filters").Append(
        Value::Map{{"Type", "TERM_MATCH"}, {"Field", field}, {"Value", value}});
  }
  PriceMap prices;
  do {
    ASSIGN_OR_RETURN(const Value page, api.Call(Service::kPricing, "GetProducts", parameters,
                                                std::min(deadline, SteadyNow() + kPricePatience)));
    for (const std::string& text : page["PriceList"].AsStrings()) {
      ASSIGN_OR_RETURN(const Value product, ParseJson(text));
      if (const std::optional<double> price = HourlyRate(product)) {
        prices.emplace(product["product"]["attributes"]["instanceType"].AsString(), *price);
      }
    }
    parameters.Set("NextToken", page["NextToken"]);
  } while (!parameters["NextToken"].AsString().empty());
  if (prices.empty()) return absl::NotFoundError("it is not in the price list");
  return prices;
}

absl::StatusOr<PriceMap> FetchPrices(const Cluster& cluster, const std::vector<std::string>& types,
                                     bool spot, absl::Time deadline) {
  return spot ? SpotPrices(cluster, types, deadline) : ListPrices(cluster.api, types, deadline);
}

std::string PriceFileName(const Cluster& cluster, absl::string_view what, bool spot) {
  return absl::StrCat(cluster.api.region(), "_", what, "_",
                      spot ? "spot " + absl::StrJoin(cluster.Zones(), " ") : "on-demand");
}

// Empty if the answer is there and current.
std::string PriceWarning(const absl::StatusOr<LookupCache::Answer>& answer, absl::string_view what,
                         bool spot) {
  const absl::Status& failure = answer.ok() ? answer->failure : answer.status();
  if (failure.ok()) return "";
  return absl::StrCat(answer.ok() ? "using an old price for " : "found no price for ", what, " (",
                      failure.message(), "); allow ",
                      spot ? "ec2:DescribeSpotPriceHistory" : "pricing:GetProducts");
}

}  // namespace

void AddPrice(const Cluster& cluster, const Value& node_config, absl::Time deadline,
              TypeFacts& facts) {
  const std::string type = InstanceTypeOf(node_config);
  const bool spot = AsksForSpot(node_config);
  const auto fetch = [&]() -> absl::StatusOr<Value> {
    ASSIGN_OR_RETURN(
        const PriceMap prices,
        FetchPrices(cluster, {type}, spot, std::min(deadline, SteadyNow() + kPricePatience)));
    // The dearest zone's, since a launch may end up in any.
    return Value::Map{{"price_per_hour", std::ranges::max(prices | std::views::values)}};
  };
  const auto answer = cluster.prices.Get(PriceFileName(cluster, type, spot),
                                         spot ? kSpotPriceLife : kListPriceLife, fetch);
  if (const std::string warning = PriceWarning(answer, type, spot); !warning.empty()) {
    facts.warnings.push_back(warning + " or set price_per_hour");
  }
  const double price = answer.ok() ? answer->value["price_per_hour"].AsDouble() : 0;
  if (price > 0) facts.price_per_hour = price;
}

Prices AllPrices(const Cluster& cluster, bool spot, absl::Time deadline) {
  const auto fetch = [&]() -> absl::StatusOr<Value> {
    ASSIGN_OR_RETURN(const PriceMap prices, FetchPrices(cluster, {}, spot, deadline));
    Value::List pairs;
    for (const auto& [key, price] : prices) pairs.emplace_back(Value::List{key, price});
    return Value::Map{{"prices", std::move(pairs)}};
  };
  const auto answer = cluster.catalog.Get(PriceFileName(cluster, "prices", spot),
                                          spot ? kSpotPriceLife : kListPriceLife, fetch);
  Prices prices{.warning =
                    PriceWarning(answer, spot ? "spot machines" : "machines on demand", spot)};
  if (!answer.ok()) return prices;
  for (const Value& pair : answer->value["prices"].AsList()) {
    const Value::List& parts = pair.AsList();
    if (parts.size() == 2 && parts[1].AsDouble() > 0) {
      prices.by_key[parts[0].AsString()] = parts[1].AsDouble();
    }
  }
  return prices;
}

}  // namespace autoscaler::aws
