#include "providers/aws/prices.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "model/status_macros.h"
#include "providers/aws/instance_types.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::aws {
namespace {

constexpr int kPriceFileVersion = 1;
constexpr absl::Duration kSpotPriceLife = absl::Minutes(30);
constexpr absl::Duration kListPriceLife = absl::Hours(24);
// Short, because private subnets often have no route to the Price List API.
constexpr absl::Duration kPricePatience = absl::Seconds(10);

std::optional<double> ParsePrice(const Value& text) {
  double price = 0;
  if (absl::SimpleAtod(text.AsString(), &price) && std::isfinite(price) && price > 0) return price;
  return std::nullopt;
}

// The highest price among the zones, since a launch may end up in any of them.
absl::StatusOr<double> SpotPrice(Api& api, const std::string& type,
                                 const std::vector<std::string>& zones, absl::Time deadline) {
  const Value parameters = Value::Map{
      {"InstanceTypes", StringList({type})},
      {"ProductDescriptions", StringList({"Linux/UNIX"})},
      {"StartTime", absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::Now(), absl::UTCTimeZone())}};
  ASSIGN_OR_RETURN(const Value::List history, api.Collect("DescribeSpotPriceHistory", parameters,
                                                          "spotPriceHistorySet", deadline));
  std::map<std::string, std::pair<std::string, double>> latest_by_zone;
  for (const Value& entry : history) {
    const std::string zone = entry["availabilityZone"].AsString();
    const std::optional<double> price = ParsePrice(entry["spotPrice"]);
    if (!price || (!zones.empty() && std::ranges::count(zones, zone) == 0)) continue;
    auto& latest = latest_by_zone[zone];
    latest = std::max(latest, {entry["timestamp"].AsString(), *price});
  }
  if (latest_by_zone.empty()) {
    return absl::NotFoundError("it is not offered as spot in these zones");
  }
  double dearest = 0;
  for (const auto& [zone, latest] : latest_by_zone) dearest = std::max(dearest, latest.second);
  return dearest;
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

absl::StatusOr<double> ListPrice(Api& api, const std::string& type, absl::Time deadline) {
  const Value::Map wanted = {{"instanceType", type},       {"regionCode", api.region()},
                             {"operatingSystem", "Linux"}, {"tenancy", "Shared"},
                             {"preInstalledSw", "NA"},     {"capacitystatus", "Used"}};
  Value parameters = Value::Map{{"ServiceCode", "AmazonEC2"}};
  for (const auto& [field, value] : wanted) {
    parameters.Edit("Filters").Append(
        Value::Map{{"Type", "TERM_MATCH"}, {"Field", field}, {"Value", value}});
  }
  do {
    ASSIGN_OR_RETURN(const Value page,
                     api.Call(Service::kPricing, "GetProducts", parameters, deadline));
    for (const std::string& text : page["PriceList"].AsStrings()) {
      ASSIGN_OR_RETURN(const Value product, ParseJson(text));
      if (const std::optional<double> price = HourlyRate(product)) return *price;
    }
    parameters.Set("NextToken", page["NextToken"]);
  } while (!parameters["NextToken"].AsString().empty());
  return absl::NotFoundError("it is not in the price list");
}

}  // namespace

void AddPrice(const Cluster& cluster, const Value& node_config, absl::Time deadline,
              TypeFacts& facts) {
  const std::string type = InstanceTypeOf(node_config);
  const bool spot = node_config["InstanceMarketOptions"]["MarketType"].AsString() == "spot";
  const std::vector<std::string> zones = cluster.Zones();
  const std::string market = spot ? "spot " + absl::StrJoin(zones, " ") : "on-demand";
  const std::filesystem::path dir = cluster.context.state_dir / "aws-prices";
  const std::filesystem::path path =
      dir / (http::Escape(absl::StrCat(cluster.api.region(), "_", type, "_", market)) + ".json");

  const absl::Time now = absl::Now();
  const Value saved = ReadJsonOrNull(path);
  if (saved["version"].AsInt() == kPriceFileVersion && saved["price_per_hour"].AsDouble() > 0) {
    facts.price_per_hour = saved["price_per_hour"].AsDouble();
    const absl::Duration age = now - absl::FromUnixSeconds(saved["fetched"].AsInt());
    if (age < (spot ? kSpotPriceLife : kListPriceLife)) return;
  }

  deadline = std::min(deadline, now + kPricePatience);
  const absl::StatusOr<double> price =
      spot ? SpotPrice(cluster.api, type, zones, deadline) : ListPrice(cluster.api, type, deadline);
  if (!price.ok()) {
    facts.warnings.push_back(absl::StrCat(
        facts.price_per_hour ? "using an old price for " : "found no price for ", type, " (",
        price.status().message(), "); allow ",
        spot ? "ec2:DescribeSpotPriceHistory" : "pricing:GetProducts", " or set price_per_hour"));
    return;
  }
  facts.price_per_hour = *price;
  const Value fresh = Value::Map{{"version", kPriceFileVersion},
                                 {"price_per_hour", *price},
                                 {"fetched", absl::ToUnixSeconds(now)}};
  // If the cache cannot be written, the price is just fetched again next time.
  if (MakePrivateDirectory(dir).ok()) {
    WriteFileAtomically(path, ToJson(fresh), Durability::kCached).IgnoreError();
  }
}

}  // namespace autoscaler::aws
