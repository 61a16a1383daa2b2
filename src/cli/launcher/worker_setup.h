#pragma once

#include "daemon/daemon.h"

namespace autoscaler::cli {

// Has the daemon set up its workers over SSH, where the provider needs that. `load_config` must be
// set already.
void AddWorkerSetup(daemon::Options& options);

}  // namespace autoscaler::cli
