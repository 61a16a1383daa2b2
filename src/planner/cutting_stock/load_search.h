#pragma once

#include <vector>

#include "planner/cutting_stock/effort.h"
#include "planner/cutting_stock/knapsack.h"
#include "planner/cutting_stock/room.h"

namespace autoscaler::planner {

// Looks for a more valuable load than `load` by branch and bound, for a bounded number of steps:
// around the best fractional load, around the best load so far, and then from an empty host. For a
// host that holds few units the result is optimal. A unit of every choice must fit.
Contents SearchLoads(const Room& room, const std::vector<Choice>& choices, Contents load,
                     Effort& effort);

}  // namespace autoscaler::planner
