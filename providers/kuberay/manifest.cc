#include "providers/kuberay/manifest.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "config/yaml.h"
#include "providers/kuberay/cluster_file.h"
#include "providers/kuberay/owner.h"

namespace autoscaler::kuberay {
namespace {

// A RayCluster of the manifest, or an object that the operator makes one from.
struct RayObject {
  config::YamlNodePtr document;
  Value value;
  // Null for a RayCluster.
  const OwnerKind* owner = nullptr;

  std::string Name() const {
    const Value& metadata = value["metadata"];
    return metadata["name"].AsString(absl::StripSuffix(metadata["generateName"].AsString(), "-"));
  }
  // A RayJob with a `clusterSelector` has none: it runs on a cluster that is already there.
  bool HasCluster() const { return owner == nullptr || ValueAt(value, owner->spec_path).IsMap(); }
};

// Also looks among the items of a List, which is what `kubectl get` prints.
std::vector<RayObject> RayObjectsAmong(std::vector<config::YamlNodePtr> documents) {
  for (size_t i = 0, count = documents.size(); i < count; ++i) {
    const config::YamlNode::Child* items = documents[i]->Find("items");
    if (items == nullptr) continue;
    for (const auto& item : items->node->children) documents.push_back(item.node);
  }
  std::vector<RayObject> objects;
  for (const config::YamlNodePtr& document : documents) {
    const config::YamlNode::Child* kind = document->Find("kind");
    if (kind == nullptr) continue;
    const OwnerKind* owner = FindOwnerKind(kind->node->scalar.AsString());
    if (owner != nullptr || kind->node->scalar == "RayCluster") {
      objects.push_back({document, document->ToValue(), owner});
    }
  }
  return objects;
}

// The object of that name, else the only RayCluster, else the only object. Null if there is none.
const RayObject* ChooseRayObject(const std::vector<RayObject>& objects,
                                 const std::optional<std::string>& name) {
  std::vector<const RayObject*> named;
  std::vector<const RayObject*> all;
  for (const RayObject& object : objects) {
    (name == object.Name() ? named : all).push_back(&object);
  }
  std::vector<const RayObject*>& candidates = named.empty() ? all : named;
  if (candidates.size() > 1) {
    std::erase_if(candidates, [](const RayObject* object) { return object->owner != nullptr; });
  }
  return candidates.size() == 1 ? candidates.front() : nullptr;
}

// `spec_path` is where the RayCluster's spec was written.
config::Reading ToReading(const Value& tree, const Findings& findings,
                          const config::KeyPath& spec_path, config::Problems problems,
                          const config::Overrides& overrides) {
  const auto as_written = [&](config::KeyPath path) {
    if (path.empty() || path.front() != "spec") return path;
    path.insert(path.erase(path.begin()), spec_path.begin(), spec_path.end());
    return path;
  };
  for (const auto& [path, message, fix] : findings.errors) {
    problems.Error(as_written(path), message, fix);
  }
  for (const auto& [path, message, fix] : findings.warnings) {
    problems.Warn(as_written(path), message, fix);
  }
  if (!problems.errors().empty()) return {std::move(problems)};
  problems.NoteMove({"cluster_name"}, {"metadata", "name"});
  problems.NoteMove({"max_price_per_hour"},
                    {"metadata", "annotations", "autoscaler/max-price-per-hour"});
  return config::ReadClusterTree(tree, std::move(problems), overrides);
}

// The RayCluster that the operator would make of the object, but under the object's own name.
Value RayClusterOf(const RayObject& object, Findings& findings) {
  const OwnerKind& owner = *object.owner;
  Value cluster = Value::Map{{"metadata", object.value["metadata"]},
                             {"spec", ValueAt(object.value, owner.spec_path)}};
  cluster.Edit("metadata").Set("name", object.Name());
  if (!owner.passes_annotations) {
    for (const auto& [key, text] : cluster["metadata"]["annotations"].AsMap()) {
      if (!absl::StartsWith(key, "autoscaler/")) continue;
      (Place(findings) / "metadata" / "annotations" / key)
          .Warn(absl::StrCat("has no effect: a ", owner.kind,
                             "'s annotations do not reach its RayClusters"),
                "Move it to the groups' Pod templates, if it can be set for a group");
    }
    cluster.Edit("metadata").Erase("annotations");
  }
  if (!cluster["spec"]["idleTerminationOptions"].IsNull()) {
    (Place(findings) / "spec" / "idleTerminationOptions")
        .Error(absl::StrCat("the operator refuses this in a ", owner.kind), "Remove it");
  }
  return cluster;
}

config::Reading ReadOwner(const RayObject& object, config::Problems problems,
                          const config::Overrides& overrides) {
  Findings findings;
  Value tree = ToClusterFile(RayClusterOf(object, findings), findings);
  // Any other name on the command line is that of a RayCluster.
  if (overrides.cluster_name.value_or(object.Name()) == object.Name()) {
    tree.Edit("provider").Set("kind", object.owner->kind);
  }
  return ToReading(tree, findings, object.owner->spec_path, std::move(problems), overrides);
}

}  // namespace

config::Reading ReadRayCluster(const Value& ray_cluster, config::Problems problems,
                               const config::Overrides& overrides) {
  Findings findings;
  const Value tree = ToClusterFile(ray_cluster, findings);
  return ToReading(tree, findings, {"spec"}, std::move(problems), overrides);
}

std::optional<config::Reading> ReadManifest(const std::vector<config::YamlNodePtr>& documents,
                                            const config::Problems& so_far,
                                            const config::Overrides& overrides) {
  std::vector<RayObject> objects = RayObjectsAmong(documents);
  if (objects.empty()) return std::nullopt;
  config::Problems problems = so_far;
  if (std::ranges::none_of(objects, &RayObject::HasCluster)) {
    const OwnerKind& owner = *objects.front().owner;
    problems.SetSource(objects.front().document);
    problems.Error(owner.spec_path,
                   absl::StrCat("is missing, so this ", owner.kind, " has no cluster of its own"),
                   "Add it, or give the manifest of the RayCluster that is used");
    return config::Reading{std::move(problems)};
  }
  std::erase_if(objects, [](const RayObject& object) { return !object.HasCluster(); });
  const RayObject* chosen = ChooseRayObject(objects, overrides.cluster_name);
  if (chosen == nullptr) {
    const auto describe = [](std::string* out, const RayObject& object) {
      absl::StrAppend(out, object.value["kind"].AsString(), " ", object.Name());
    };
    problems.Error({},
                   "the manifest has several clusters: " + absl::StrJoin(objects, ", ", describe),
                   "Choose one with --cluster-name");
    return config::Reading{std::move(problems)};
  }
  problems.SetSource(chosen->document);
  return chosen->owner == nullptr ? ReadRayCluster(chosen->value, std::move(problems), overrides)
                                  : ReadOwner(*chosen, std::move(problems), overrides);
}

}  // namespace autoscaler::kuberay
