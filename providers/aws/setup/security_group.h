#pragma once

#include "absl/status/status.h"
#include "providers/aws/setup/network.h"
#include "providers/aws/setup/setup.h"

namespace autoscaler::aws {

// Gives the cluster's security group to node types that name none. If the group already has rules,
// it is not changed.
absl::Status EnsureSecurityGroup(Setup& setup, const VpcByType& vpcs);

}  // namespace autoscaler::aws
