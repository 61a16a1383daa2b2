#pragma once

#include "daemon/daemon.h"

namespace autoscaler::cli {

// The config that a daemon makes of this one, in which listed hosts may be node types.
config::ClusterConfig AsDaemonSees(config::ClusterConfig config);

// Has the daemon set up its workers over SSH, where the provider needs that. `load_config` must be
// set already.
void AddWorkerSetup(daemon::Options& options);

}  // namespace autoscaler::cli
