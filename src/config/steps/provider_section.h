#pragma once

#include "autoscaler/value.h"
#include "config/problems.h"
#include "config/provider_descriptor.h"

namespace autoscaler::config {

// Checks the `provider` section against its entry in the table, and returns that entry. After an
// error in the type, it returns one that lets the rest of the file be checked.
const ProviderDescriptor& CheckProviderSection(const Value& section, Problems& problems);

}  // namespace autoscaler::config
