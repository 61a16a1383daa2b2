#pragma once

#include "absl/status/status.h"
#include "providers/aws/setup/setup.h"

namespace autoscaler::aws {

// Sets ImageId for each node type where it is missing or "latest_dlami". Reuses the image of the
// cluster's machines: a newer image would change the launch hash, and perhaps the Python version.
absl::Status ChooseImages(Setup& setup);

}  // namespace autoscaler::aws
