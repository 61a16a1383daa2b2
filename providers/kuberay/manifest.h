#pragma once

#include <filesystem>

#include "autoscaler/value.h"
#include "config/problems.h"
#include "config/reading.h"

namespace autoscaler::kuberay {

// A RayCluster as the config. Its problems are added to `problems`.
config::Reading ReadRayCluster(const Value& ray_cluster, config::Problems problems,
                               const config::Overrides& overrides = {});

// Unset if no document is a RayCluster, RayJob, RayService or RayCronJob. If several are,
// `overrides.cluster_name` chooses.
std::optional<config::Reading> ReadManifest(const std::vector<config::YamlNodePtr>& documents,
                                            const config::Problems& so_far,
                                            const config::Overrides& overrides);

}  // namespace autoscaler::kuberay
