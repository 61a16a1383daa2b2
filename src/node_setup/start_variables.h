#pragma once

#include <cstddef>
#include <string>

#include "autoscaler/instance.h"
#include "autoscaler/policy.h"
#include "node_setup/script.h"

namespace autoscaler::node_setup {

// The environment that gives `ray start` one host's instance id, node type, resources and labels.
Variables StartVariables(const Instance& instance, size_t host, const NodeType& type);

// The environment with which a raylet joins a GCS that wants `token`, or that wants none if it is
// empty. Left to itself, a newer Ray turns auth on if it finds any token on the host.
Variables AuthVariables(const std::string& token);

}  // namespace autoscaler::node_setup
