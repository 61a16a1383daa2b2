#pragma once

#include <string>

#include "config/reading.h"

namespace autoscaler::launcher {

// A cluster file or a RayCluster manifest, and what the command line puts in place of its values.
struct ClusterFile {
  std::string path;
  config::Overrides overrides;
  // Set if the command line named a known cluster instead of a file; see known_clusters.h.
  std::string name;
  std::string state_folder;
  std::string working_dir;

  // Reads the file, and finds its cluster's state folder.
  absl::StatusOr<config::ClusterConfig> Load() const;
  // For a caller that knows the state folder already.
  absl::StatusOr<config::ClusterConfig> Load(const std::string& folder) const;
  // Whether the file is valid and gives this name.
  bool NamesCluster(const std::string& cluster_name) const;

  // The same text for every way to spell `path`.
  std::string CanonicalPath() const;
};

}  // namespace autoscaler::launcher
