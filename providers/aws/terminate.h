#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "providers/aws/ec2_instances.h"

namespace autoscaler::aws {

// Provider::Terminate. With `cache_stopped_nodes` it stops the machines that are worth keeping.
absl::Status TerminateMachines(const Cluster& cluster, const std::vector<std::string>& ids,
                               absl::Time deadline);

}  // namespace autoscaler::aws
