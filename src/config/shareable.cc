#include "config/shareable.h"

#include <algorithm>
#include <vector>

#include "config/provider_descriptor.h"
#include "config/secrets.h"
#include "config/tables/keys.h"

namespace autoscaler::config {
namespace {

// Of the keys in our tables. A new key that holds text is hidden until it is listed here.
constexpr absl::string_view kPublicTextKeys[] = {"availability_zone",
                                                 "cluster_name",
                                                 "container_name",
                                                 "days",
                                                 "from",
                                                 "gpu_models",
                                                 "head_image",
                                                 "head_node_type",
                                                 "image",
                                                 "instance_types",
                                                 "kind",
                                                 "labels",
                                                 "location",
                                                 "markets",
                                                 "namespace",
                                                 "region",
                                                 "ssh_user",
                                                 "time_zone",
                                                 "to",
                                                 "type",
                                                 "worker_image",
                                                 "zone_id"};

// The clouds' names for the size of a machine, at any depth of a node_config.
constexpr absl::string_view kMachineSizeKeys[] = {"InstanceType", "acceleratorType", "machineType",
                                                  "vmSize"};

Value HideValues(const Value& value) {
  if (value.IsString() || value.IsNumber()) return kMask;
  if (!value.IsList() && !value.IsMap()) return value;
  Value::List items;
  for (const Value& item : value.AsList()) items.push_back(HideValues(item));
  if (value.IsList()) return items;
  Value::Map entries;
  for (const auto& [name, item] : value.AsMap()) {
    const bool is_size = item.IsString() && std::ranges::count(kMachineSizeKeys, name) > 0;
    entries.emplace_back(name, is_size ? item : HideValues(item));
  }
  return entries;
}

Value ShareSection(const Value& section, const std::vector<Key>& keys);

Value ShareValue(const Value& value, const Key& key) {
  if (key.kind == KeyKind::kSection) return ShareSection(value, *key.fields);
  if (key.kind == KeyKind::kNamedSections) {
    Value::Map sections;
    for (const auto& [name, section] : value.AsMap()) {
      sections.emplace_back(name, ShareSection(section, *key.fields));
    }
    return sections;
  }
  const bool is_public = key.kind == KeyKind::kInteger || key.kind == KeyKind::kNumber ||
                         key.kind == KeyKind::kResources || !key.choices.empty() ||
                         std::ranges::count(kPublicTextKeys, key.name) > 0;
  return is_public ? value : HideValues(value);
}

Value ShareSection(const Value& section, const std::vector<Key>& keys) {
  Value::Map entries;
  for (const auto& [name, value] : section.AsMap()) {
    const Key* key = FindKey(keys, name);
    entries.emplace_back(name, key == nullptr ? HideValues(value) : ShareValue(value, *key));
  }
  return entries;
}

}  // namespace

Value Shareable(const Value& resolved) {
  std::vector<Key> provider_keys = ProviderOf(resolved).keys;
  provider_keys.insert(provider_keys.end(), CommonProviderKeys().begin(),
                       CommonProviderKeys().end());
  Value shared = ShareSection(resolved, ClusterKeys());
  shared.Set("provider", ShareSection(resolved["provider"], provider_keys));
  // A label or an image's URL may still carry a credential.
  return MaskSecrets(shared);
}

}  // namespace autoscaler::config
