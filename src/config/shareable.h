#pragma once

#include "autoscaler/value.h"

namespace autoscaler::config {

// A resolved cluster file that can be pasted into a bug report. It has every key, list item and
// boolean, but other values only under keys that are known to hold no secret: counts, amounts,
// prices, and the names of types, machines, images and regions. The rest become "***".
Value Shareable(const Value& resolved);

}  // namespace autoscaler::config
