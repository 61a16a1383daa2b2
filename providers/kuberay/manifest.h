#pragma once

#include <filesystem>

#include "autoscaler/value.h"
#include "config/problems.h"
#include "config/reading.h"

namespace autoscaler::kuberay {

// A RayCluster as the config. Its problems are added to `problems`.
config::Reading ReadRayCluster(const Value& ray_cluster, config::Problems problems,
                               const config::Overrides& overrides = {});

// Unset if no RayCluster is among the documents. The overriding cluster name chooses between
// several.
std::optional<config::Reading> ReadManifest(const std::vector<config::YamlNodePtr>& documents,
                                            const config::Problems& so_far,
                                            const config::Overrides& overrides);

}  // namespace autoscaler::kuberay
