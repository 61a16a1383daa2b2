#pragma once

#include "autoscaler/value.h"
#include "config/problems.h"
#include "config/provider_descriptor.h"

namespace autoscaler::config {

// Checks the `provider` section against the provider's descriptor, and returns the descriptor. If
// `provider.type` is wrong, returns a generic one so that the rest of the file can be checked.
const ProviderDescriptor& CheckProviderSection(const Value& section, Problems& problems);

}  // namespace autoscaler::config
