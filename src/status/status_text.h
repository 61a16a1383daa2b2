#pragma once

#include <string>

#include "absl/time/time.h"
#include "status/status.h"

namespace autoscaler::status {

// One screen or so, however large the cluster.
std::string StatusText(const Status& status, absl::Time now);

}  // namespace autoscaler::status
