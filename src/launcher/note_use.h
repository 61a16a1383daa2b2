#pragma once

#include "launcher/cluster.h"

namespace autoscaler::launcher {

// Tells the daemon that someone is using the cluster, so that autostop starts its wait again. It
// ignores a head that it cannot reach.
void NoteUse(const Cluster& cluster);

}  // namespace autoscaler::launcher
