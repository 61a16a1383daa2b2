#pragma once

#include "autoscaler/value.h"

namespace autoscaler::config {

// Whether an entry of `available_node_types` asks for spot machines, in the words of any cloud's
// `node_config` or by Ray's label `ray.io/market-type`.
bool IsSpotType(const Value& node_type);

}  // namespace autoscaler::config
