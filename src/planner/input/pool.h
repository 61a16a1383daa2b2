#pragma once

#include <cstdint>
#include <vector>

#include "planner/input/census.h"

namespace autoscaler::planner {

// By type, the replicas that are not running yet: booting, or to be launched.
using Pool = std::vector<int64_t>;

// The larger count of each type.
Pool UnionOf(Pool a, const Pool& b);

// In the terms of TypeInfo::cost.
double CostOf(const Census& census, const Pool& pool);

// What the limits leave, given the running workers and the pool.
int64_t TypeHeadroom(const Census& census, const Pool& pool, int type);
int64_t OverallHeadroom(const Census& census, const Pool& pool);
double BudgetHeadroom(const Census& census, const Pool& pool);
// How many more of the type may be launched now, all things considered.
int64_t Launchable(const Census& census, const Pool& pool, int type);

}  // namespace autoscaler::planner
