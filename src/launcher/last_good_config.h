#pragma once

#include <string>
#include <vector>

#include "launcher/cluster_file.h"

// A copy of the config that a daemon runs on. After an edit of the file that the daemon refused, it
// lets commands find the cluster, and a daemon that crashed go on as before.
namespace autoscaler::launcher {

void KeepLastGoodConfig(const ClusterFile& arguments, const config::ClusterConfig& config);
void DropLastGoodConfig(const ClusterPaths& paths);

// For a daemon that is starting: the file's config, or the copy if the file is invalid or its
// `provider` section differs. A copy exists only if the last daemon did not stop cleanly.
absl::StatusOr<config::ClusterConfig> LoadToResume(const ClusterFile& arguments);
// The same for a command. Only the copy of a daemon that is running counts.
absl::StatusOr<config::ClusterConfig> LoadInForce(const ClusterFile& arguments);

// The clusters whose running daemons were started from this file.
std::vector<std::string> ClustersRunFrom(const ClusterFile& arguments);

}  // namespace autoscaler::launcher
