#pragma once

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "providers/aws/ec2_instances.h"
#include "providers/aws/launch/reuse.h"

namespace autoscaler::aws {

// Provider::Launch. Restarts stopped machines, then tries each subnet until the count is reached.
// Calls with the same request id must not overlap.
absl::StatusOr<LaunchResult> LaunchMachines(const Cluster& cluster, StoppedMachines& stopped,
                                            const LaunchRequest& request, absl::Time deadline);

}  // namespace autoscaler::aws
