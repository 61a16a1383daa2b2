#pragma once

#include <map>
#include <string>
#include <vector>

#include "autoscaler/policy.h"
#include "cli/cluster/cluster.h"

namespace autoscaler::cli {

// What the provider tells this machine of the cluster's node types.
struct TypeLookup {
  // With the gaps filled. A type that the provider could not describe is `undescribed`.
  Policy policy;
  // By node type: what could not be found out, and why.
  std::map<std::string, std::vector<std::string>> warnings;
};

// Asks about all types at once, and does not fail.
TypeLookup LookUpTypes(const Cluster& cluster);

}  // namespace autoscaler::cli
