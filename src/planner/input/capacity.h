#pragma once

#include <cstdint>

#include "planner/input/workload.h"

namespace autoscaler::planner {

// What running nodes offer.
enum class Basis : uint8_t { kFreeRoom, kTotalCapacity };

// Fills in the capacity side of a workload that has its items: profiles, node templates and running
// hosts.
void AddCapacity(const ClusterState& cluster, Basis basis, Workload& workload);

}  // namespace autoscaler::planner
