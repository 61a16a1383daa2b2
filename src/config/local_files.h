#pragma once

#include "absl/status/status.h"
#include "config/cluster_config.h"
#include "config/problems.h"

namespace autoscaler::config {

// InvalidArgument lists the sources of mounts and the SSH keys that this machine lacks. A relative
// path starts at the working directory, as in Ray.
absl::Status CheckLocalFiles(const ClusterConfig& config);

// Reports the same missing files as warnings.
void WarnOfLocalFiles(const ClusterConfig& config, Problems& problems);

}  // namespace autoscaler::config
