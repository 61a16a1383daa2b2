#pragma once

#include <map>

#include "config/cluster_config.h"

namespace autoscaler::daemon {

struct TypeDescriptions {
  catalog::Facts facts;
  // By node type: what could not be found out, and why.
  std::map<std::string, std::vector<std::string>> warnings;
};

// Asks the provider about all the config's types at once and waits, for a caller that is not the
// loop.
TypeDescriptions DescribeTypes(const config::ClusterConfig& config, Provider& provider);

}  // namespace autoscaler::daemon
