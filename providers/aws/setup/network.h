#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "providers/aws/setup/setup.h"

namespace autoscaler::aws {

using VpcByType = std::map<std::string, std::string>;

// Checks each type's SubnetIds, or chooses them: those that were chosen for the cluster's head, if
// there is one. Creates nothing.
absl::StatusOr<VpcByType> ChooseSubnets(Setup& setup);

// Brings the live head's record of the chosen subnets up to date.
absl::Status RecordChosenSubnets(Setup& setup);

}  // namespace autoscaler::aws
