#pragma once

#include "autoscaler/value.h"
#include "config/problems.h"
#include "config/provider_descriptor.h"

namespace autoscaler::config {

// Checks, on a resolved file, what the shapes of single values cannot show.
void CheckMeaning(const Value& config, const ProviderDescriptor& provider, Problems& problems);

}  // namespace autoscaler::config
