#pragma once

#include "autoscaler/value.h"
#include "config/problems.h"
#include "config/provider_descriptor.h"

namespace autoscaler::config {

// A type's resources reach `ray start` in RAY_OVERRIDE_RESOURCES. Warns of amounts that it refuses,
// and of its flags that lose to that variable, which Ray does not report.
void CheckStartResources(const Value& config, const ProviderDescriptor& provider,
                         Problems& problems);

}  // namespace autoscaler::config
