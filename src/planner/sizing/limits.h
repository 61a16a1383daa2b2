#pragma once

#include <cstdint>

#include "planner/sizing/cheapest.h"

namespace autoscaler::planner {

// As SizeCheapest, if no limit can bind. Otherwise chooses offerings so that the work fits within
// the limits however Ray places it, or comes as near to that as it can, and never serves less than
// the largest offering alone would. Adds the search steps that it takes to `steps`.
Sizing SizeWithinLimits(const Problem& problem, const PendingCounts& paid_for, int64_t& steps);

}  // namespace autoscaler::planner
