#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "autoscaler/value.h"

namespace autoscaler::kuberay {

// A kind of object from which the operator makes RayClusters, under names that it generates.
struct OwnerKind {
  absl::string_view kind;
  // As in the API's paths.
  absl::string_view plural;
  // Keys from the top of the object to the RayCluster's spec.
  std::vector<std::string> spec_path;
  // Keys to the name of the RayCluster in use. None for a kind that has no single one.
  std::vector<std::string> name_path;
  // The operator copies the object's annotations to the RayCluster.
  bool passes_annotations = false;
};

// Null unless `kind` is RayJob, RayService or RayCronJob.
const OwnerKind* FindOwnerKind(absl::string_view kind);

// Null if there is nothing at `path`.
const Value& ValueAt(const Value& tree, const std::vector<std::string>& path);

}  // namespace autoscaler::kuberay
