#pragma once

#include "reconciler/state.h"
#include "status/status.h"

namespace autoscaler::daemon {

// How far a booting node has come, in a few words.
std::string BootStage(const reconciler::State& state, const reconciler::Node& node);

// Fills in the status's `nodes`, each with the reason that the planner or the reconciler recorded.
void AddNodes(const reconciler::State& state, status::Status& status);

}  // namespace autoscaler::daemon
