#pragma once

#include "absl/status/status.h"
#include "providers/aws/setup/setup.h"

namespace autoscaler::aws {

// Unless the head's type names an instance profile, puts Ray's default profile in `head_node`. An
// existing role is never given more permissions.
absl::Status EnsureHeadProfile(Setup& setup);

}  // namespace autoscaler::aws
