#pragma once

#include <string>
#include <vector>

#include "autoscaler/policy.h"
#include "config/problems.h"

namespace autoscaler::local {

// The node types of a cluster file, and the hosts that each of them has.

// For a file without node types: adds one type that the head and workers share. Its limits come
// from the top level, and are at most the number of hosts.
void AddLocalNodeType(Value& config, config::Problems& problems);

// For a file with node types: checks that every worker type has hosts and that no host has two
// types, and limits each type to the number of its hosts.
void SettleTypedHosts(Value& config, config::Problems& problems);

// The type's hosts in a resolved file, each an offering with a limit of one. In the file's order,
// without repetitions and without the head. None behind a coordinator.
std::vector<Offering> HostsOfType(const Value& config, const std::string& node_type);
// See ProviderDescriptor::add_offerings.
void AddHostsAsOfferings(const Value& config, NodeType& type);

}  // namespace autoscaler::local
