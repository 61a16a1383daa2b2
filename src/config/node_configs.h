#pragma once

#include "config/cluster_config.h"
#include "config/problems.h"

namespace autoscaler::config {

// Applies ProviderDescriptor::check_node_config to every node type.
void CheckNodeConfigs(const ClusterConfig& config, Problems& problems);

}  // namespace autoscaler::config
