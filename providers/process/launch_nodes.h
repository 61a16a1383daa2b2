#pragma once

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/provider.h"
#include "providers/process/node_files.h"

namespace autoscaler::process {

// Provider::Launch. Safe across threads and processes, even if one is killed during the call.
absl::StatusOr<LaunchResult> LaunchNodes(const NodeFiles& files, const LaunchRequest& request,
                                         bool dashboard, absl::Time deadline);

}  // namespace autoscaler::process
