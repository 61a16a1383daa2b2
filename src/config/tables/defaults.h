#pragma once

#include "absl/strings/string_view.h"
#include "autoscaler/value.h"

namespace autoscaler::config {

// A provider's defaults, with the defaults that all providers share, and the usual start commands
// if hosts are set up.
Value DefaultsWith(absl::string_view particular, bool sets_up_hosts);

// `map` with the entries of `base` that it lacks. Only the top level is merged.
Value OverBase(Value map, const Value& base);

}  // namespace autoscaler::config
