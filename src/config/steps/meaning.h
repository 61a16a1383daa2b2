#pragma once

#include "autoscaler/value.h"
#include "config/problems.h"
#include "config/provider_descriptor.h"

namespace autoscaler::config {

// Checks a resolved file beyond the types of its values: names, references and conflicting keys.
void CheckMeaning(const Value& config, const ProviderDescriptor& provider, Problems& problems);

}  // namespace autoscaler::config
