#pragma once

#include <string>

#include "config/cluster_config.h"

namespace autoscaler::config {

// Lines that show the node types, the limits and the highest possible price.
std::string Summarize(const ClusterConfig& config, const catalog::Facts& facts);

}  // namespace autoscaler::config
