#pragma once

#include "autoscaler/plan.h"
#include "planner/input/pending_counts.h"
#include "planner/input/workload.h"
#include "planner/output/live_nodes.h"

namespace autoscaler::planner {

// Why the item found no place once the pending counts had grown to `tried`: the cause, the offering
// and the reason. `planned` is the plan's final counts, probes included.
Unplaced ExplainUnplaced(const ClusterState& cluster, const Workload& workload, LiveNodes& nodes,
                         const Item& item, const PendingCounts& tried,
                         const PendingCounts& planned);

}  // namespace autoscaler::planner
