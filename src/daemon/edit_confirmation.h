#pragma once

#include "absl/status/status.h"
#include "config/cluster_config.h"

// Tells the daemon on this machine that the user lets an edit end running work. Writes a file with
// the confirmed limits to the state folder.
namespace autoscaler::daemon {

absl::Status ConfirmEdit(const config::ClusterConfig& config);

// Whether the limits of `config` were confirmed a moment ago. A confirmation counts once.
bool TakeEditConfirmation(const config::ClusterConfig& config);

}  // namespace autoscaler::daemon
