#pragma once

#include "absl/strings/string_view.h"
#include "autoscaler/plan.h"

namespace autoscaler {

// "infeasible", "back_off": the words of `plan --json` and `status --json`.
absl::string_view Name(UnplacedCause cause);

}  // namespace autoscaler
