#pragma once

#include <string>

#include "status/status.h"

namespace autoscaler::status {

// What the user can change about a reason, naming the config keys of the cluster's provider. Empty
// for a cause that passes by itself.
std::string AdviceOn(const Status& status, const DemandReason& reason);
std::string AdviceOn(const Status& status, const NodeStatus& node);
std::string AdviceOnUnknownPrices(const Status& status);

}  // namespace autoscaler::status
