#pragma once

#include <vector>

#include "reconciler/state.h"
#include "status/status.h"

namespace autoscaler::daemon {

// Fills in the status's `demand`, with what every part of it waits for, and its `unplaced`.
// `covered` are the bundles of one request for resources that the other has room for.
void AddDemand(const reconciler::State& state, const std::vector<Request>& covered,
               status::Status& status);

}  // namespace autoscaler::daemon
