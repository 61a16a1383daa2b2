#pragma once

#include <string>

#include "absl/time/time.h"
#include "autoscaler/value.h"
#include "daemon/standing_request.h"
#include "reconciler/state.h"

namespace autoscaler::daemon {

// What the loop knows and the reconciler does not.
struct LoopFacts {
  absl::Time started_at;
  std::string gcs_address;
  // Why the config on disk is not the one in force.
  std::string config_error;
  // From asking for the last snapshot to having acted on it, and the pause before the next.
  absl::Duration round_time;
  absl::Duration poll_interval;
  StandingRequest standing_request;
};

// The document that `status --json` prints.
Value MakeStatus(const reconciler::State& state, const LoopFacts& facts, absl::Time now);

// A notice as an entry of that document, and as a line of the event log.
Value EventOf(const reconciler::Notice& notice);

}  // namespace autoscaler::daemon
