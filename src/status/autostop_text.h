#pragma once

#include <string>

#include "status/status.h"

namespace autoscaler::status {

// When the cluster takes itself down, or what keeps it up. Empty without autostop or a daemon.
std::string AutostopSentence(const Status& status);

}  // namespace autoscaler::status
