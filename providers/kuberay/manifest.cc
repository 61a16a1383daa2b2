#include "providers/kuberay/manifest.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "config/yaml.h"
#include "providers/kuberay/cluster_file.h"

namespace autoscaler::kuberay {
namespace {

// Also looks among the items of a List, which is what `kubectl get` prints.
std::vector<config::YamlNodePtr> RayClustersAmong(std::vector<config::YamlNodePtr> documents) {
  for (size_t i = 0, count = documents.size(); i < count; ++i) {
    const config::YamlNode::Child* items = documents[i]->Find("items");
    if (items == nullptr) continue;
    for (const auto& item : items->node->children) documents.push_back(item.node);
  }
  std::erase_if(documents, [](const config::YamlNodePtr& document) {
    const config::YamlNode::Child* kind = document->Find("kind");
    return kind == nullptr || kind->node->scalar != "RayCluster";
  });
  return documents;
}

}  // namespace

config::Reading ReadRayCluster(const Value& ray_cluster, config::Problems problems,
                               const config::Overrides& overrides) {
  Findings findings;
  const Value tree = ToClusterFile(ray_cluster, findings);
  for (const auto& [path, message, fix] : findings.errors) problems.Error(path, message, fix);
  for (const auto& [path, message, fix] : findings.warnings) problems.Warn(path, message, fix);
  if (!problems.errors().empty()) return {std::move(problems)};
  problems.NoteMove({"cluster_name"}, {"metadata", "name"});
  problems.NoteMove({"max_price_per_hour"},
                    {"metadata", "annotations", "autoscaler/max-price-per-hour"});
  return config::ReadClusterTree(tree, std::move(problems), overrides);
}

std::optional<config::Reading> ReadManifest(const std::vector<config::YamlNodePtr>& documents,
                                            const config::Problems& so_far,
                                            const config::Overrides& overrides) {
  const std::vector<config::YamlNodePtr> clusters = RayClustersAmong(documents);
  if (clusters.empty()) return std::nullopt;
  config::Problems problems = so_far;
  std::vector<std::string> names;
  for (const config::YamlNodePtr& cluster : clusters) {
    const Value object = cluster->ToValue();
    names.push_back(object["metadata"]["name"].AsString());
    if (clusters.size() == 1 || overrides.cluster_name == names.back()) {
      problems.SetSource(cluster);
      return ReadRayCluster(object, std::move(problems), overrides);
    }
  }
  problems.Error({}, "the manifest has the RayClusters " + absl::StrJoin(names, ", "),
                 "Choose one with --cluster-name");
  return config::Reading{std::move(problems)};
}

}  // namespace autoscaler::kuberay
