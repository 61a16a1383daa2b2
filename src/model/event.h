#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace autoscaler {

enum class EventKind : uint8_t {
  kLaunch,
  kAdopted,
  kJoined,
  kLearned,
  kDrain,
  kDrainRefused,
  kTerminate,
  kVanished,
  kLaunchFailed,
  kBootFailed,
  // Syncing files or running setup commands failed on a node that already runs Ray.
  kUpdateFailed,
  kWarning,
  kRecovered,
  // A replacement has begun, or is called off.
  kReplace,
  kReplaceCancelled,
  kActorMoved,
  kInterruption,
  kAutostop,
  kPaused,
  kResumed,
  // The window of a schedule has opened or closed.
  kSchedule,
};

// "launch", "drain_refused"
absl::string_view Name(EventKind kind);
bool IsTrouble(EventKind kind);

// Matches how long Ray's own autoscaler shows a failure.
inline constexpr absl::Duration kFailureIsRecentFor = absl::Minutes(30);

// Something that happened, emitted once, with its reason.
struct Event {
  absl::Time at;
  EventKind kind = EventKind::kWarning;
  std::string node_type;
  std::string instance_id;
  // Of replicas.
  int64_t count = 1;
  std::string message;
  // Offering::id, if the node type lists offerings.
  std::string offering;
};

}  // namespace autoscaler
