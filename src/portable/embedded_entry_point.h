#pragma once

#include "absl/strings/string_view.h"

namespace autoscaler::portable {

// The executable built from entry_point.c. Carrying it lets any copy of the program copy itself.
absl::string_view EmbeddedEntryPoint();

}  // namespace autoscaler::portable
