#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "providers/aws/ec2_instances.h"

namespace autoscaler::aws {

// CloudAccount::Architecture.
absl::StatusOr<std::optional<std::string>> CheckedArchitecture(const Cluster& cluster,
                                                               const NodeType& type,
                                                               absl::Time deadline);

}  // namespace autoscaler::aws
