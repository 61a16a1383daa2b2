#pragma once

#include "launcher/cluster_file.h"

namespace autoscaler::launcher {

// What the head runs at boot; see node_setup/reboot_hook.h. It waits for idle_timeout_minutes, and
// then removes each worker on which a login finds no raylet. It returns once an autoscaler runs on
// the head or no worker is left, and until then tries again after any error.
void RemoveWorkersAfterReboot(const ClusterFile& file);

}  // namespace autoscaler::launcher
