#pragma once

#include "planner/sizing/sizing.h"

namespace autoscaler::planner {

// For work that is left over, and that a type of which no node has been seen might hold, adds one
// replica of such a type to the pending counts: a probe, which shows what the type has. Probes take
// only what the limits and the budget leave, and one that is booting is kept while the work waits.
void AddProbes(const ClusterState& cluster, const Workload& pending, const Workload& floor,
               Sizing& sizing);

}  // namespace autoscaler::planner
