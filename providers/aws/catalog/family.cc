#include "providers/aws/catalog/family.h"

#include <algorithm>
#include <future>
#include <limits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "model/family.h"
#include "model/status_macros.h"
#include "providers/aws/catalog/instance_types.h"
#include "providers/aws/catalog/prices.h"
#include "providers/aws/catalog/region.h"
#include "providers/aws/client/errors.h"
#include "providers/aws/launch_template.h"

namespace autoscaler::aws {
namespace {

// In order of preference: those of its subnets, or else the configured ones, or else all.
absl::StatusOr<std::vector<std::string>> ZonesOfFamily(const Cluster& cluster,
                                                       const Value& node_config,
                                                       const TypesByZone& offered,
                                                       absl::Time deadline) {
  if (const Value& fixed = node_config["Placement"]["AvailabilityZone"]; fixed.IsString()) {
    return std::vector{fixed.AsString()};
  }
  ASSIGN_OR_RETURN(const auto subnets, FindSubnets(cluster, node_config, deadline));
  std::vector<std::string> zones;
  for (const SubnetInZone& subnet : subnets) {
    if (std::ranges::count(zones, subnet.zone) == 0) zones.push_back(subnet.zone);
  }
  if (zones.empty()) zones = cluster.Zones();
  if (!zones.empty()) return zones;
  for (const auto& [zone, types] : offered) {
    // A Local Zone has a longer name, and other prices.
    if (zone.size() == cluster.api.region().size() + 1) zones.push_back(zone);
  }
  return zones;
}

absl::StatusOr<std::string> ArchitectureOfFamily(
    const Cluster& cluster, const Family& family, const Value& node_config,
    const std::vector<catalog::MachineOfArchitecture>& machines, absl::Time deadline,
    TypeFacts& facts) {
  const std::string usual = catalog::UsualArchitecture(family, machines);
  if (NeedsImage(node_config)) return usual;
  const std::string image = node_config["ImageId"].AsString();
  ASSIGN_OR_RETURN(const auto of_image, ArchitectureOfImage(cluster, image, deadline));
  if (!of_image)
    facts.warnings.push_back(
        absl::StrCat("EC2 does not list the image ", image, ", so it is taken to be for ", usual));
  return of_image.value_or(usual);
}

// RunInstances cannot undo what a launch template says of the market.
absl::Status CheckTemplateAllowsOnDemand(const Cluster& cluster, const NodeType& type,
                                         absl::Time deadline) {
  if (!type.family->on_demand || !type.node_config.Has("LaunchTemplate")) return absl::OkStatus();
  const Value alone = Value::Map{{"LaunchTemplate", type.node_config["LaunchTemplate"]}};
  ASSIGN_OR_RETURN(const Value of_template, WithLaunchTemplate(cluster.api, alone, deadline));
  if (!AsksForSpot(of_template)) return absl::OkStatus();
  return InvalidConfig(
      "its launch template asks for spot, so set markets to [spot], or take "
      "InstanceMarketOptions out of the template");
}

double MaxSpotPrice(const Value& node_config) {
  const Value& given = node_config["InstanceMarketOptions"]["SpotOptions"]["MaxPrice"];
  double price = 0;
  if (absl::SimpleAtod(given.AsString(), &price)) return price;
  return given.AsDouble(std::numeric_limits<double>::infinity());
}

}  // namespace

absl::StatusOr<TypeFacts> DescribeFamily(const Cluster& cluster, const NodeType& type,
                                         absl::Time deadline) {
  // Each list has many pages, which can only be fetched one after another.
  const auto in_background = [](auto lookup) { return std::async(std::launch::async, lookup); };
  auto zones_lookup = in_background([&] { return ListTypesByZone(cluster, deadline); });
  auto on_demand_lookup =
      in_background([&] { return AllPrices(cluster, /*spot=*/false, deadline); });
  auto spot_lookup = in_background(
      [&] { return type.family->spot ? AllPrices(cluster, /*spot=*/true, deadline) : Prices(); });
  ASSIGN_OR_RETURN(const auto machines, ListMachines(cluster, deadline));
  ASSIGN_OR_RETURN(TypesByZone offered, zones_lookup.get());
  RETURN_IF_ERROR(CheckTemplateAllowsOnDemand(cluster, type, deadline));
  ASSIGN_OR_RETURN(const Value node_config,
                   WithLaunchTemplate(cluster.api, type.node_config, deadline));
  Family family = *type.family;
  if (family.instance_types.empty() && node_config.Has("InstanceType")) {
    family.instance_types = {InstanceTypeOf(node_config)};
  }
  TypeFacts facts;
  ASSIGN_OR_RETURN(const auto zones, ZonesOfFamily(cluster, node_config, offered, deadline));
  ASSIGN_OR_RETURN(const std::string architecture,
                   ArchitectureOfFamily(cluster, family, node_config, machines, deadline, facts));
  const Prices on_demand = on_demand_lookup.get();
  const Prices spot = spot_lookup.get();
  for (const Prices* prices : {&on_demand, &spot}) {
    if (!prices->warning.empty()) facts.warnings.push_back(prices->warning);
  }
  const double max_spot_price = MaxSpotPrice(node_config);
  for (const auto& [machine, its_architecture] : machines) {
    const std::string& name = machine.instance_type;
    if (its_architecture != architecture || (machine.spot && !family.spot) ||
        !NamesInstanceType(family, name)) {
      continue;
    }
    const auto& prices = (machine.spot ? spot : on_demand).by_key;
    for (const std::string& zone : zones) {
      const auto price = prices.find(machine.spot ? absl::StrCat(name, "/", zone) : name);
      if (!offered[zone].contains(name)) continue;
      Offering& offering = facts.offerings.emplace_back(machine);
      offering.zone = zone;
      if (price != prices.end()) offering.price_per_hour = price->second;
      if (machine.spot && offering.price_per_hour > max_spot_price) {
        offering.withheld = "it costs more than SpotOptions.MaxPrice";
      }
    }
  }
  return facts;
}

absl::StatusOr<LaunchRequest> ForItsOffering(const Cluster& cluster, LaunchRequest request,
                                             absl::Time deadline) {
  if (!request.offering) return request;
  const Offering& offering = *request.offering;
  Value& node_config = request.node_type.node_config;
  node_config.Set("InstanceType", offering.instance_type);
  if (offering.spot) node_config.Edit("InstanceMarketOptions").Set("MarketType", "spot");
  if (!offering.spot) node_config.Erase("InstanceMarketOptions");
  ASSIGN_OR_RETURN(const auto subnets, FindSubnets(cluster, node_config, deadline));
  if (subnets.empty()) {
    node_config.Edit("Placement").Set("AvailabilityZone", offering.zone);
    return request;
  }
  Value::List in_zone;
  for (const SubnetInZone& subnet : subnets) {
    if (subnet.zone == offering.zone) in_zone.emplace_back(subnet.id);
  }
  if (in_zone.empty()) return InvalidConfig("none of its subnets is in ", offering.zone);
  node_config.Set("SubnetIds", std::move(in_zone));
  return request;
}

}  // namespace autoscaler::aws
