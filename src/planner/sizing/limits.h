#pragma once

#include <cstdint>

#include "planner/sizing/cheapest.h"

namespace autoscaler::planner {

// As SizeCheapest, while no limit can bind. Otherwise it spends the limits so that the work still
// fits however Ray places it, or comes as near to that as the types allow, and it never serves less
// than the largest type alone would. Adds the steps that it takes to `steps`.
Sizing SizeWithinLimits(const Problem& problem, const PendingCounts& paid_for, int64_t& steps);

}  // namespace autoscaler::planner
