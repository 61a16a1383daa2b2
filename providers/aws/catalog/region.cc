#include "providers/aws/catalog/region.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/status_macros.h"
#include "providers/aws/catalog/instance_types.h"
#include "providers/aws/client/errors.h"
#include "support/json.h"

namespace autoscaler::aws {
namespace {

constexpr absl::Duration kListLife = absl::Hours(24);

absl::StatusOr<Value> CachedInRegion(const Cluster& cluster, absl::string_view name,
                                     absl::Duration lifetime, const LookupCache::Fetch& fetch) {
  ASSIGN_OR_RETURN(
      LookupCache::Answer answer,
      cluster.catalog.Get(absl::StrCat(cluster.api.region(), "_", name), lifetime, fetch));
  return std::move(answer.value);
}

// Burstable CPUs, or a slice of a GPU, which has a count of zero.
bool GivesLessThanItSeems(const Value& description) {
  return description["burstablePerformanceSupported"] == Value("true") ||
         std::ranges::any_of(description["gpuInfo"]["gpus"].AsList(),
                             [](const Value& gpu) { return gpu["count"] == Value("0"); });
}

absl::StatusOr<Value> FetchInstanceTypes(Api& api, absl::Time deadline) {
  ASSIGN_OR_RETURN(const Value::List descriptions,
                   api.Collect("DescribeInstanceTypes", Value::Map{{"MaxResults", 100}},
                               "instanceTypeSet", deadline));
  Value::List types;
  for (const Value& description : descriptions) {
    double mib = 0;
    if (!absl::SimpleAtod(description["memoryInfo"]["sizeInMiB"].AsString(), &mib)) continue;
    types.emplace_back(
        Value::Map{{"name", description["instanceType"]},
                   {"resources", ToValue(ResourcesOf(description, /*is_head=*/false))},
                   {"memory_gib", mib / 1024},
                   {"architecture", ArchitectureOf(description)},
                   {"only_if_named", GivesLessThanItSeems(description)},
                   {"markets", description["supportedUsageClasses"]},
                   {"virtualization", description["supportedVirtualizationTypes"]}});
  }
  return Value::Map{{"instance_types", std::move(types)}};
}

bool Lists(const Value& list, const char* word) {
  return std::ranges::count(list.AsList(), Value(word)) > 0;
}

std::vector<std::string> SubnetIdsIn(const Value& node_config) {
  for (const Value& interface : node_config["NetworkInterfaces"].AsList()) {
    if (interface["SubnetId"].IsString()) return {interface["SubnetId"].AsString()};
  }
  if (!node_config.Has("SubnetIds") && node_config["SubnetId"].IsString()) {
    return {node_config["SubnetId"].AsString()};
  }
  return node_config["SubnetIds"].AsStrings();
}

}  // namespace

absl::StatusOr<std::vector<catalog::MachineOfArchitecture>> ListMachines(const Cluster& cluster,
                                                                         absl::Time deadline) {
  ASSIGN_OR_RETURN(const Value saved, CachedInRegion(cluster, "instance-types", kListLife, [&] {
                     return FetchInstanceTypes(cluster.api, deadline);
                   }));
  std::vector<catalog::MachineOfArchitecture> machines;
  for (const Value& type : saved["instance_types"].AsList()) {
    // The oldest types run only paravirtual images, which nobody builds any more.
    if (!Lists(type["virtualization"], "hvm")) continue;
    const std::string name = type["name"].AsString();
    for (const bool spot : {false, true}) {
      if (!Lists(type["markets"], spot ? "spot" : "on-demand")) continue;
      machines.push_back({{.resources = ResourcesFromValue(type["resources"]),
                           .instance_type = name,
                           .region = cluster.api.region(),
                           .spot = spot,
                           .quota = QuotaOf(name, spot),
                           .memory_gib = type["memory_gib"].AsDouble(),
                           .only_if_named = type["only_if_named"].AsBool()},
                          type["architecture"].AsString()});
    }
  }
  return machines;
}

absl::StatusOr<TypesByZone> ListTypesByZone(const Cluster& cluster, absl::Time deadline) {
  const std::vector<std::string> zones = cluster.Zones();
  const auto fetch = [&]() -> absl::StatusOr<Value> {
    Value parameters = Value::Map{{"LocationType", "availability-zone"}, {"MaxResults", 1000}};
    if (!zones.empty()) parameters.Edit("Filters").Append(Filter("location", zones));
    ASSIGN_OR_RETURN(const Value::List items,
                     cluster.api.Collect("DescribeInstanceTypeOfferings", parameters,
                                         "instanceTypeOfferingSet", deadline));
    Value answer = Value::Map();
    for (const Value& item : items) {
      answer.Edit("zones").Edit(item["location"].AsString()).Append(item["instanceType"]);
    }
    return answer;
  };
  ASSIGN_OR_RETURN(const Value saved,
                   CachedInRegion(cluster, "zones " + absl::StrJoin(zones, " "), kListLife, fetch));
  TypesByZone by_zone;
  for (const auto& [zone, types] : saved["zones"].AsMap()) {
    for (std::string& name : types.AsStrings()) by_zone[zone].insert(std::move(name));
  }
  return by_zone;
}

absl::StatusOr<std::vector<SubnetInZone>> FindSubnets(const Cluster& cluster,
                                                      const Value& node_config,
                                                      absl::Time deadline) {
  const std::vector<std::string> ids = SubnetIdsIn(node_config);
  // One call serves all the subnets that are not cached.
  std::optional<Value::List> listed;
  std::vector<SubnetInZone> subnets;
  for (const std::string& id : ids) {
    const auto fetch = [&]() -> absl::StatusOr<Value> {
      if (!listed) {
        ASSIGN_OR_RETURN(listed, cluster.api.Collect(
                                     "DescribeSubnets",
                                     Value::Map{{"Filters", Value::List{Filter("subnet-id", ids)}}},
                                     "subnetSet", deadline));
      }
      for (const Value& subnet : *listed) {
        if (subnet["subnetId"] == Value(id))
          return Value::Map{{"zone", subnet["availabilityZone"]}};
      }
      return InvalidConfig("the subnet ", id, " is not in this region");
    };
    ASSIGN_OR_RETURN(const Value saved,
                     CachedInRegion(cluster, id, absl::InfiniteDuration(), fetch));
    subnets.push_back({id, saved["zone"].AsString()});
  }
  return subnets;
}

absl::StatusOr<std::optional<std::string>> ArchitectureOfImage(const Cluster& cluster,
                                                               const std::string& image_id,
                                                               absl::Time deadline) {
  const auto fetch = [&]() -> absl::StatusOr<Value> {
    const Value parameters = Value::Map{{"Filters", Value::List{Filter("image-id", {image_id})}},
                                        {"IncludeDeprecated", true}};
    ASSIGN_OR_RETURN(const Value::List images,
                     cluster.api.Collect("DescribeImages", parameters, "imagesSet", deadline));
    if (images.empty()) return absl::NotFoundError("");
    return Value::Map{{"architecture", images.front()["architecture"]}};
  };
  const absl::StatusOr<Value> saved =
      CachedInRegion(cluster, image_id, absl::InfiniteDuration(), fetch);
  if (absl::IsNotFound(saved.status())) return std::nullopt;
  RETURN_IF_ERROR(saved.status());
  return (*saved)["architecture"].AsString();
}

}  // namespace autoscaler::aws
