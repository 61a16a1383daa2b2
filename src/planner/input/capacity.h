#pragma once

#include <cstdint>

#include "planner/input/workload.h"

namespace autoscaler::planner {

// Which resources of a running node count as room: the available ones, or the total.
enum class Basis : uint8_t { kFreeRoom, kTotalCapacity };

// Fills in the capacity side of a workload that has its items: profiles, node templates and running
// hosts.
void AddCapacity(const ClusterState& cluster, Basis basis, Workload& workload);

}  // namespace autoscaler::planner
