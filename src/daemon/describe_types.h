#pragma once

#include <map>

#include "config/cluster_config.h"

namespace autoscaler::daemon {

struct TypeDescriptions {
  catalog::Facts facts;
  // By node type: what could not be found out, and why.
  std::map<std::string, std::vector<std::string>> warnings;
};

// Looks up all the config's types in parallel, and blocks. The loop uses TypeLookups instead.
TypeDescriptions DescribeTypes(const config::ClusterConfig& config, Provider& provider);

}  // namespace autoscaler::daemon
