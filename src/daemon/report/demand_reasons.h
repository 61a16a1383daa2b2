#pragma once

#include <vector>

#include "reconciler/state.h"
#include "status/status.h"

namespace autoscaler::daemon {

// Fills in the status's `demand`, with the reason that each part waits, and its `unplaced`. For
// `covered`, see StandingRequest::covered.
void AddDemand(const reconciler::State& state, const std::vector<Request>& covered,
               status::Status& status);

}  // namespace autoscaler::daemon
