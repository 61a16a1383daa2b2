#pragma once

#include "loop/loop.h"
#include "status/status.h"

namespace autoscaler::daemon {

// All of the status that the loop knows: not the daemon's process, its addresses or the events.
status::Status MakeStatus(const reconciler::State& state, const loop::LoopFacts& facts,
                          absl::Time now);

// The node type under which an offering is shown. Where the cluster file only lists hosts, and so
// has one type for them and the head, each host is shown as a type of its own.
const std::string& ShownType(const Policy& policy, const OfferingKey& offering);

}  // namespace autoscaler::daemon
