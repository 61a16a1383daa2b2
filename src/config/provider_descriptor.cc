#include "config/provider_descriptor.h"

#include <utility>

namespace autoscaler::config {

namespace {

std::vector<ProviderDescriptor>& Registry() {
  static std::vector<ProviderDescriptor> descriptors;
  return descriptors;
}

}  // namespace

void RegisterProviders(std::vector<ProviderDescriptor> descriptors) {
  Registry() = std::move(descriptors);
}

const std::vector<ProviderDescriptor>& RegisteredProviders() { return Registry(); }

const ProviderDescriptor* FindProvider(absl::string_view type) {
  for (const ProviderDescriptor& descriptor : Registry()) {
    if (type == descriptor.type || (!type.empty() && type == descriptor.alias)) return &descriptor;
  }
  return nullptr;
}

const ProviderDescriptor& ProviderOf(const Value& config) {
  static const ProviderDescriptor kPlain{.may_know_prices = true};
  const ProviderDescriptor* found = FindProvider(config["provider"]["type"].AsString());
  return found == nullptr ? kPlain : *found;
}

const std::vector<Key>& CommonProviderKeys() {
  using enum KeyKind;
  static const std::vector<Key> keys = {
      {"type", kString, "Which provider"},
      {"use_internal_ips", kBool, "Reach hosts by their private addresses"},
      {"cache_stopped_nodes", kBool, "Stop machines for reuse, where the provider can"},
      {"disable_node_updaters", kBool, "Nodes start Ray by themselves"},
      {"disable_launch_config_check", kBool, "Keep workers whose node_config has changed"},
      {"use_external_head_ip", kBool, "With use_internal_ips: reach the head by its public one"},
      {"looked_up_prices", kMap, "Written by `up` into the head's copy of the file"},
      {"uploaded_files", kString, "Written by `up` into the head's copy of the file"},
  };
  return keys;
}

bool WorkersStartRayThemselves(const Value& resolved) {
  const auto hook = ProviderOf(resolved).workers_start_ray;
  return resolved["provider"]["disable_node_updaters"].AsBool() &&
         (hook == nullptr || hook(resolved));
}

}  // namespace autoscaler::config
