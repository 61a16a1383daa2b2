#pragma once

#include <string>

#include "absl/container/flat_hash_map.h"
#include "autoscaler/provider.h"
#include "autoscaler/value.h"
#include "providers/aws/ec2_instances.h"

namespace autoscaler::aws {

// Sets the hourly price of a Linux machine of this node config, or adds a warning. Prices are
// cached in the state folder, and an expired price is used if the lookup fails.
void AddPrice(const Cluster& cluster, const Value& node_config, absl::Time deadline,
              TypeFacts& facts);

// The prices of all instance types in the region, cached likewise. On demand the keys of the map
// are instance types, and for spot "INSTANCE_TYPE/ZONE". If it is missing or old, `warning` says
// so.
struct Prices {
  absl::flat_hash_map<std::string, double> by_key;
  std::string warning;
};
Prices AllPrices(const Cluster& cluster, bool spot, absl::Time deadline);

}  // namespace autoscaler::aws
