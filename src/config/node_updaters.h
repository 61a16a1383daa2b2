#pragma once

#include "autoscaler/value.h"

namespace autoscaler::config {

// Whether `disable_node_updaters` holds, so that no worker is set up over SSH. It does not where
// nothing else would start Ray: with `local`, and with `aws` unless every worker type runs
// `ray start` from its UserData or the file has no commands to start a worker with.
bool WorkersStartRayThemselves(const Value& resolved);

}  // namespace autoscaler::config
