#pragma once

#include <string>

#include "config/reading.h"

namespace autoscaler::launcher {

// A cluster file or a RayCluster manifest, and what the command line puts in place of its values.
struct ClusterFile {
  std::string path;
  config::Overrides overrides;

  absl::StatusOr<config::ClusterConfig> Load() const {
    config::Reading reading = config::ReadClusterFileOrManifest(path, overrides);
    if (!reading.config) return reading.problems.ToStatus();
    return *std::move(reading.config);
  }
};

}  // namespace autoscaler::launcher
