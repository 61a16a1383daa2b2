#pragma once

#include <vector>

#include "reconciler/state.h"
#include "status/status.h"

namespace autoscaler::daemon {

// Those under way, and then those that have only been found.
std::vector<status::ReplacementStatus> ReplacementsOf(const reconciler::State& state);

// The instance ids of the nodes that new work is to be kept off.
std::vector<std::string> CordonedNodes(const reconciler::State& state);

}  // namespace autoscaler::daemon
