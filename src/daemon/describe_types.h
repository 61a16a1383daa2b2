#pragma once

#include <map>
#include <set>

#include "config/cluster_config.h"

namespace autoscaler::daemon {

struct TypeDescriptions {
  catalog::Facts facts;
  // By node type: what could not be found out, and why.
  std::map<std::string, std::vector<std::string>> warnings;
  // The types that the provider finds fault with, so that asking again would not help.
  std::set<std::string> refused;
};

// Looks up all the config's types in parallel, and blocks. The loop uses TypeLookups instead.
TypeDescriptions DescribeTypes(const config::ClusterConfig& config, Provider& provider);

}  // namespace autoscaler::daemon
