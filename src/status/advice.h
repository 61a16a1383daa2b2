#pragma once

#include <string>

#include "status/status.h"

namespace autoscaler::status {

// What the user can change about a reason, in the keys that the cluster's provider has. Empty for
// a cause that passes by itself.
std::string AdviceOn(const Status& status, const DemandReason& reason);
std::string AdviceOn(const Status& status, const NodeStatus& node);
std::string AdviceOnUnknownPrices(const Status& status);

}  // namespace autoscaler::status
