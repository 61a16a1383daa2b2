#include "config/steps/make_policy.h"

#include <algorithm>
#include <optional>
#include <string>

#include "config/machine_hash.h"
#include "config/provider_descriptor.h"
#include "config/steps/family_keys.h"
#include "config/steps/node_types.h"
#include "config/steps/schedules.h"
#include "config/steps/spot.h"
#include "model/causes.h"
#include "model/enum_names.h"
#include "model/launched_as.h"
#include "support/json.h"

namespace autoscaler::config {
namespace {

std::optional<double> DeclaredPrice(const Value& price) {
  return price.IsNumber() ? std::optional(price.AsDouble()) : std::nullopt;
}

NodeType MakeNodeType(const std::string& name, const Value& entry, absl::Duration idle_timeout,
                      const ProviderDescriptor& provider) {
  NodeType type{
      .name = name,
      .resources = ResourcesFromValue(entry["resources"]),
      .first_host_resources = ResourcesFromValue(entry["first_host_resources"]),
      .min_workers = entry["min_workers"].AsInt(),
      .max_workers = entry["max_workers"].AsInt(),
      .hosts_per_replica = static_cast<int>(entry["hosts_per_replica"].AsInt(1)),
      .idle_timeout = idle_timeout,
      .price_per_hour = DeclaredPrice(entry["price_per_hour"]),
      .priority = static_cast<int>(entry["priority"].AsInt()),
      .node_config = entry["node_config"],
      .launch_for_cpu_work = entry["launch_for_cpu_work"].AsBool(provider.owns_hosts),
      .spot = IsSpotType(entry),
      .undescribed = provider.fills_in_resources != nullptr &&
                     provider.fills_in_resources(entry["node_config"]),
  };
  type.family = ReadFamily(entry);
  type.spare_workers = entry["spare_workers"].AsInt();
  type.undescribed |= type.family.has_value();
  type.labels = LabelsFromValue(entry["labels"]);
  if (entry.Has("idle_timeout_s")) {
    type.idle_timeout = absl::Seconds(entry["idle_timeout_s"].AsDouble());
  }
  if (entry.Has("boot_timeout_s")) {
    type.boot_timeout = absl::Seconds(entry["boot_timeout_s"].AsDouble());
  }
  return type;
}

// The keys that a type may set, and otherwise takes from the cluster.
void AddInheritedKeys(const Value& config, const Value& entry, NodeType& type) {
  const auto own = [&](const char* key) { return entry.Has(key) ? entry[key] : config[key]; };
  type.consolidation =
      FromName<Consolidation>(own("consolidation").AsString()).value_or(type.consolidation);
  if (const double minutes = own("max_node_age_minutes").AsDouble(); minutes > 0) {
    type.max_age = absl::Minutes(minutes);
  }
  for (const Value& image : {config["docker"]["image"], config["docker"]["worker_image"],
                             entry["docker"]["worker_image"]}) {
    if (!image.AsString().empty()) type.image = image.AsString();
  }
}

ProtectedActors MakeProtectedActors(const Value& section) {
  ProtectedActors actors{section["names"].AsStrings(), section["namespaces"].AsStrings()};
  actors.labels = LabelsFromValue(section["labels"]);
  return actors;
}

}  // namespace

Policy MakePolicy(const Value& config) {
  Policy policy{
      .head_node_type = config["head_node_type"].AsString(),
      .max_workers = config["max_workers"].AsInt(),
      .max_price_per_hour = DeclaredPrice(config["max_price_per_hour"]),
      .upscaling_speed = config["upscaling_speed"].AsDouble(),
      .protected_actors = MakeProtectedActors(config["protected_actors"]),
      .keeps_edited_workers = config["provider"]["disable_launch_config_check"].AsBool(),
  };
  const absl::Duration idle_timeout = absl::Minutes(config["idle_timeout_minutes"].AsDouble());
  const ProviderDescriptor& provider = ProviderOf(config);
  for (const auto& [name, entry] : config[kNodeTypes].AsMap()) {
    NodeType& type =
        policy.node_types.emplace_back(MakeNodeType(name, entry, idle_timeout, provider));
    AddInheritedKeys(config, entry, type);
    if (provider.add_offerings != nullptr) provider.add_offerings(config, type);
    NodeType hashed = type;
    hashed.node_config = WithoutIncidentalKeys(config, name, type.node_config);
    type.spec_hash = SpecHash(hashed);
  }
  std::sort(policy.node_types.begin(), policy.node_types.end(),
            [](const NodeType& a, const NodeType& b) { return a.name < b.name; });
  AddSchedules(config, policy);
  return policy;
}

}  // namespace autoscaler::config
