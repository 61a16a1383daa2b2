#pragma once

#include "autoscaler/value.h"
#include "config/problems.h"

namespace autoscaler::aws {

// Compares a node config with the parameters of RunInstances. A key that is like none of them is
// only a warning, since EC2 may have gained it since.
void CheckNodeConfig(const Value& node_config, const config::KeyPath& path,
                     config::Problems& problems);

}  // namespace autoscaler::aws
