#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace autoscaler {

// What went wrong, as far as it selects the reaction.
enum class ErrorKind : uint8_t {
  // Sold out. The offering is backed off and its demand moves to another.
  kNoCapacity,
  // Over an account's limit. All offerings under that quota are backed off, for longer.
  kQuota,
  // Certainly had no effect, and may work shortly: throttling, a refused connection.
  kTransient,
  kInvalidConfig,
  kDenied,
  // May or may not have taken effect. The call is repeated under the same request id.
  kOutcomeUnknown,
};

absl::Status ProviderError(ErrorKind kind, absl::string_view message);

// An error that ProviderError did not make, a time-out included, is kOutcomeUnknown.
ErrorKind KindOf(const absl::Status& error);

// "no capacity", "quota", ...
absl::string_view Name(ErrorKind kind);

}  // namespace autoscaler
