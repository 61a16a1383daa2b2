#pragma once

#include <cstddef>

#include "autoscaler/instance.h"
#include "autoscaler/policy.h"
#include "node_setup/script.h"

namespace autoscaler::node_setup {

// What tells `ray start` on one host of an instance who it is and what it has.
Variables StartVariables(const Instance& instance, size_t host, const NodeType& type);

}  // namespace autoscaler::node_setup
