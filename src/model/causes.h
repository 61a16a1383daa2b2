#pragma once

#include "absl/strings/string_view.h"
#include "autoscaler/plan.h"

namespace autoscaler {

// "infeasible", "back_off": the words of `plan --json` and `status --json`.
absl::string_view Name(UnplacedCause cause);

// Whether the config leaves the machine no place, so that it goes even if it is busy.
inline bool IsEviction(RemovalCause cause) {
  return cause == RemovalCause::kOverLimit || cause == RemovalCause::kTypeRemoved;
}

}  // namespace autoscaler
