#pragma once

#include "autoscaler/plan.h"
#include "planner/input/pool.h"
#include "planner/input/workload.h"

namespace autoscaler::planner {

// Why the item found no place once the pool had grown to `tried`: the cause, the type and the
// reason. `planned` is the pool of the plan, with its probes.
Unplaced ExplainUnplaced(const Census& census, const Workload& workload, const Item& item,
                         const Pool& tried, const Pool& planned);

}  // namespace autoscaler::planner
