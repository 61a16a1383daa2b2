#pragma once

#include "absl/status/status.h"

namespace autoscaler {

// Whether the provider's call may succeed if it is repeated.
bool IsRetryable(const absl::Status& error);

// For the result of a step that is known to have changed nothing: an unknown outcome becomes a
// transient error. Any other status stays as it is.
absl::Status AsDefiniteFailure(const absl::Status& status);

}  // namespace autoscaler
