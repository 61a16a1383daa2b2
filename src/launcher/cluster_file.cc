#include "launcher/cluster_file.h"

#include "launcher/state_folder.h"
#include "model/status_macros.h"
#include "support/files.h"

namespace autoscaler::launcher {

absl::StatusOr<config::ClusterConfig> ClusterFile::Load() const {
  ASSIGN_OR_RETURN(config::ClusterConfig config, Load(""));
  config.state_folder = state_folder.empty() ? FindStateFolder(*this, config) : state_folder;
  return config;
}

absl::StatusOr<config::ClusterConfig> ClusterFile::Load(const std::string& folder) const {
  config::Reading reading = config::ReadClusterFileOrManifest(path, overrides);
  if (!reading.config) return reading.problems.ToStatus();
  reading.config->state_folder = folder;
  const std::string key = reading.config->resolved["auth"]["ssh_private_key"].AsString();
  if (!working_dir.empty() && !key.empty() && ExpandHome(key).is_relative()) {
    reading.config->resolved.Edit("auth").Set("ssh_private_key", working_dir + "/" + key);
  }
  return *std::move(reading.config);
}

bool ClusterFile::NamesCluster(const std::string& cluster_name) const {
  const absl::StatusOr<config::ClusterConfig> config = Load("");
  return config.ok() && config->cluster_name == cluster_name;
}

std::string ClusterFile::CanonicalPath() const {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(path, ignored);
}

}  // namespace autoscaler::launcher
