#pragma once

#include "planner/cutting_stock/effort.h"
#include "planner/cutting_stock/market.h"
#include "planner/cutting_stock/relaxation.h"

namespace autoscaler::planner {

// Takes back the most wasteful replicas, ever more of them, and searches all ways to serve their
// work, for a bounded number of steps. A small solution comes out optimal. `root` is the relaxation
// of the whole market.
void Repack(Solution& solution, const Relaxation& root, Effort& effort);

}  // namespace autoscaler::planner
