#pragma once

#include "autoscaler/value.h"
#include "config/problems.h"

namespace autoscaler::config {

// For a file of the provider `local` that has node types: checks that every worker type has hosts
// and that no host has two types, and limits each type to the number of its hosts.
void SettleTypedHosts(Value& config, Problems& problems);

}  // namespace autoscaler::config
