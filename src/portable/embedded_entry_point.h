#pragma once

#include "absl/strings/string_view.h"

namespace autoscaler::portable {

// The executable built from entry_point.c, embedded so that any build can write a portable copy.
absl::string_view EmbeddedEntryPoint();

}  // namespace autoscaler::portable
