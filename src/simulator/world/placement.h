#pragma once

#include <cstdint>
#include <vector>

#include "simulator/world/raylet.h"
#include "simulator/world/work.h"

// Where Ray would put work. It is greedy, and knows nothing of the autoscaler's plan.
namespace autoscaler::world {

// Places up to `count` tasks by Ray's hybrid policy: nodes are filled to half in a fixed order and
// then completely, and work that needs no GPU gets a GPU node only when no other has room.
std::vector<Lease> PlaceTasks(const Shape& shape, int64_t count, const std::vector<Raylet*>& nodes);

// `leases` has an entry for each bundle. Fills in all those that have no raylet, or none of them.
bool PlaceBundles(const Work& group, const std::vector<Raylet*>& nodes, std::vector<Lease>& leases);

}  // namespace autoscaler::world
