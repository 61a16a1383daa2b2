#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "providers/aws/bill.h"
#include "providers/aws/ec2_instances.h"

namespace autoscaler::aws {

// Provider::Terminate. With `cache_stopped_nodes` it stops the machines that are worth keeping. If
// another call could remove more of them, the error is of a kind that is retried.
absl::Status TerminateMachines(const Cluster& cluster, SurvivingDisks& survivors,
                               const std::vector<std::string>& ids, absl::Time deadline);

}  // namespace autoscaler::aws
