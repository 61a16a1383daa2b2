#pragma once

#include <cstddef>

#include "autoscaler/instance.h"
#include "autoscaler/policy.h"
#include "node_setup/script.h"

namespace autoscaler::node_setup {

// The environment that gives `ray start` one host's instance id, node type, resources and labels.
Variables StartVariables(const Instance& instance, size_t host, const NodeType& type);

}  // namespace autoscaler::node_setup
