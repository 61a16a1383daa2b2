#pragma once

#include "autoscaler/provider.h"
#include "autoscaler/value.h"
#include "providers/aws/ec2_instances.h"

namespace autoscaler::aws {

// Sets the hourly price of a Linux machine of this node config, or adds a warning. Prices are
// cached in the state folder, and an expired price is used if the lookup fails.
void AddPrice(const Cluster& cluster, const Value& node_config, absl::Time deadline,
              TypeFacts& facts);

}  // namespace autoscaler::aws
