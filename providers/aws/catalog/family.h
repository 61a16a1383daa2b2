#pragma once

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "providers/aws/ec2_instances.h"

namespace autoscaler::aws {

// Provider::DescribeType for a family: its instance types that suit its image, in each of its zones
// and in both markets. The on-demand prices bound the spot prices even if it buys only spot.
absl::StatusOr<TypeFacts> DescribeFamily(const Cluster& cluster, const NodeType& type,
                                         absl::Time deadline);

// The request with the instance type, the market and the subnets of its offering in its node
// config.
absl::StatusOr<LaunchRequest> ForItsOffering(const Cluster& cluster, LaunchRequest request,
                                             absl::Time deadline);

}  // namespace autoscaler::aws
