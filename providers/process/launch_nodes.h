#pragma once

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/provider.h"
#include "providers/process/node_files.h"

namespace autoscaler::process {

// Provider::Launch. Any number of threads and processes may call it, and be killed in it.
absl::StatusOr<LaunchResult> LaunchNodes(const NodeFiles& files, const LaunchRequest& request,
                                         bool dashboard, absl::Time deadline);

}  // namespace autoscaler::process
