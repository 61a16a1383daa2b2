#pragma once

#include <string>

#include "config/reading.h"

namespace autoscaler::launcher {

// A cluster file or a RayCluster manifest, and what the command line puts in place of its values.
struct ClusterFile {
  std::string path;
  config::Overrides overrides;

  // Reads the file, and finds its cluster's state folder.
  absl::StatusOr<config::ClusterConfig> Load() const;
  // For a caller that knows the state folder already.
  absl::StatusOr<config::ClusterConfig> Load(const std::string& state_folder) const;

  // The same text for every way to spell `path`.
  std::string CanonicalPath() const;
};

}  // namespace autoscaler::launcher
