#include "providers/kuberay/owner.h"

#include <algorithm>

namespace autoscaler::kuberay {

const OwnerKind* FindOwnerKind(absl::string_view kind) {
  static const std::vector<OwnerKind> kKinds = {
      {"RayJob", "rayjobs", {"spec", "rayClusterSpec"}, {"status", "rayClusterName"}, true},
      {"RayService",
       "rayservices",
       {"spec", "rayClusterConfig"},
       {"status", "activeServiceStatus", "rayClusterName"},
       true},
      {"RayCronJob", "raycronjobs", {"spec", "jobTemplate", "rayClusterSpec"}, {}, false},
  };
  const auto found = std::ranges::find(kKinds, kind, &OwnerKind::kind);
  return found == kKinds.end() ? nullptr : &*found;
}

const Value& ValueAt(const Value& tree, const std::vector<std::string>& path) {
  const Value* inner = &tree;
  for (const std::string& key : path) inner = &(*inner)[key];
  return *inner;
}

}  // namespace autoscaler::kuberay
