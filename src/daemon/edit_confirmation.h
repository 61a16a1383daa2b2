#pragma once

#include "absl/status/status.h"
#include "config/cluster_config.h"

// How `up` tells the daemon on its machine that the user agrees to the work that an edit ends: a
// file in the state folder, which names the limits that were agreed to.
namespace autoscaler::daemon {

absl::Status ConfirmEdit(const config::ClusterConfig& config);

// Whether the limits of `config` were confirmed a moment ago. A confirmation counts once.
bool TakeEditConfirmation(const config::ClusterConfig& config);

}  // namespace autoscaler::daemon
