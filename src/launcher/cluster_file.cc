#include "launcher/cluster_file.h"

#include "launcher/state_folder.h"
#include "model/status_macros.h"

namespace autoscaler::launcher {

absl::StatusOr<config::ClusterConfig> ClusterFile::Load() const {
  ASSIGN_OR_RETURN(config::ClusterConfig config, Load(""));
  config.state_folder = FindStateFolder(*this, config);
  return config;
}

absl::StatusOr<config::ClusterConfig> ClusterFile::Load(const std::string& state_folder) const {
  config::Reading reading = config::ReadClusterFileOrManifest(path, overrides);
  if (!reading.config) return reading.problems.ToStatus();
  reading.config->state_folder = state_folder;
  return *std::move(reading.config);
}

std::string ClusterFile::CanonicalPath() const {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(path, ignored);
}

}  // namespace autoscaler::launcher
