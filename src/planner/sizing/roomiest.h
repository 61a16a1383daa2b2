#pragma once

#include <vector>

#include "planner/input/pool.h"
#include "planner/input/workload.h"

// Which node types make the most of a limit.
namespace autoscaler::planner {

// Whether a replica of the type may be launched for the item, and not just as a last resort. Limits
// and backoff are another matter.
bool Serves(const Census& census, const Workload& workload, int type, const Item& item);

// By type, how many to offer on top of `pool` so that no replica is bought while one that holds
// more of this work could be had instead. Room that the work cannot use does not count: for work
// that needs little memory, types that differ only in memory are equal, and all are offered.
Pool RoomiestOffer(const Census& census, const Workload& workload, const Pool& pool);

// The same with the largest type alone. If no type is the largest in every resource, there is an
// offer for each of the few best. Types with accelerators are ranked apart from those without.
std::vector<Pool> LargestAloneOffers(const Census& census, const Workload& workload,
                                     const Pool& pool);

}  // namespace autoscaler::planner
