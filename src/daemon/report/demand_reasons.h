#pragma once

#include <vector>

#include "autoscaler/value.h"
#include "reconciler/state.h"

namespace autoscaler::daemon {

// Each pending demand, with what every part of it waits for. `covered` are the bundles of one
// request for resources that the other has room for.
Value DemandStatus(const reconciler::State& state, const std::vector<Request>& covered,
                   absl::Time now);
// The part of it that no launch will serve.
Value UnplacedStatus(const reconciler::State& state, absl::Time now);

}  // namespace autoscaler::daemon
