#pragma once

#include "autoscaler/value.h"
#include "config/problems.h"

namespace autoscaler::config {

// Replaces the keys that Ray 2 refuses with their modern form, and warns of what is lost. A file
// that gets its node types from its provider keeps its top-level `min_workers`, as it does in Ray.
void RewriteLegacyKeys(Value& config, const Value& defaults, Problems& problems);

}  // namespace autoscaler::config
