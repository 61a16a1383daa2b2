#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace autoscaler::reconciler {

enum class NoticeKind : uint8_t {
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
  // Files or setup commands could not be brought to a node on which Ray runs.
  kUpdateFailed,
  kWarning,
  kRecovered,
};

// "launch", "drain_refused"
absl::string_view Name(NoticeKind kind);
bool IsTrouble(NoticeKind kind);

// As long as Ray's own autoscaler shows a failure.
inline constexpr absl::Duration kFailureIsRecentFor = absl::Minutes(30);

// Something that happened, given once, with its reason.
struct Notice {
  absl::Time at;
  NoticeKind kind = NoticeKind::kWarning;
  std::string node_type;
  std::string instance_id;
  // Of replicas.
  int64_t count = 1;
  std::string message;
};

}  // namespace autoscaler::reconciler
