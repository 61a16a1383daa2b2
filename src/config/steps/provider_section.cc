#include "config/steps/provider_section.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "config/steps/shape.h"
#include "config/steps/spelling.h"

namespace autoscaler::config {
namespace {

struct RetiredProvider {
  absl::string_view type;
  absl::string_view way_forward;
};

constexpr RetiredProvider kRetiredProviders[] = {
    {"kubernetes", "Describe the cluster as a KubeRay RayCluster, and use the provider kuberay"},
    {"staroid", "On Kubernetes, use KubeRay and the provider kuberay; elsewhere, a plugin"},
    {"fake_multinode_docker",
     "Use the provider process, which runs real Ray nodes on this machine"},
    {"spark", "Ray on Spark starts its own autoscaler: use ray.util.spark.setup_ray_cluster"},
};

void ReportUnknownProvider(const std::string& type, Problems& problems) {
  const KeyPath path = {"provider", "type"};
  for (const RetiredProvider& retired : kRetiredProviders) {
    if (type != retired.type) continue;
    problems.Error(path, absl::StrCat("the provider ", Quoted(type), " is not supported"),
                   retired.way_forward);
    return;
  }
  std::vector<std::string> types;
  for (const ProviderDescriptor& spec : RegisteredProviders()) types.emplace_back(spec.type);
  problems.Error(path,
                 type.empty() ? "is missing" : absl::StrCat("unknown provider ", Quoted(type)),
                 SuggestAmong(type, types));
}

void CheckProviderValue(const Value& value, const Key& key, Problems& problems) {
  const KeyPath path = KeyPath{"provider"} / key.name;
  const std::optional<Value> checked = CheckShape(value, key, path, problems);
  if (!checked) return;
  if (!key.ignored.empty()) problems.Warn(path, "has no effect", key.ignored);
  // The section passes through untouched, so a number cannot be turned into text for the user.
  const auto require_text = [&](const Value& item, const KeyPath& item_path) {
    if (item.IsNumber() || item.IsBool()) {
      problems.Error(item_path, "expected text", "Put it in quotes");
    }
  };
  if (key.kind == KeyKind::kString) require_text(value, path);
  if (key.kind != KeyKind::kStrings) return;
  size_t index = 0;
  for (const Value& item : value.AsList()) require_text(item, path / ItemKey(index++));
}

void CheckProviderKeys(const Value& section, const std::vector<Key>& keys, Problems& problems) {
  const KeyPath path = {"provider"};
  const std::vector<std::string> names = KeyNames(keys);
  for (const auto& [name, value] : section.AsMap()) {
    const Key* key = FindKey(keys, name);
    if (key == nullptr) {
      if (FindKey(ClusterKeys(), name) != nullptr) {
        problems.Warn(path / name, "is handed to the provider, and does not apply to the cluster",
                      "Move it to the top level if it should");
      } else if (const auto meant = Nearest(name, names); meant && !section.Has(*meant)) {
        problems.Warn(path / name, "is not a key that we know", SuggestAmong(name, {*meant}));
      }
    } else {
      CheckProviderValue(value, *key, problems);
    }
  }
  for (const Key& key : keys) {
    const Value& value = section[key.name];
    if (key.required && (value.IsNull() || value == Value("") || value == Value(Value::List()))) {
      problems.Error(path / key.name, "is missing", absl::StrCat("Add it. ", key.summary));
    }
  }
}

}  // namespace

const ProviderDescriptor& CheckProviderSection(const Value& section, Problems& problems) {
  const std::string type = section["type"].AsString();
  const ProviderDescriptor* spec = FindProvider(type);
  if (spec == nullptr) {
    if (!problems.InDoubt({"provider"})) ReportUnknownProvider(type, problems);
    return ProviderOf({});
  }
  std::vector<Key> keys = spec->keys;
  keys.insert(keys.end(), CommonProviderKeys().begin(), CommonProviderKeys().end());
  CheckProviderKeys(section, keys, problems);
  return *spec;
}

}  // namespace autoscaler::config
