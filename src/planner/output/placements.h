#pragma once

#include <vector>

#include "autoscaler/plan.h"
#include "planner/output/pools.h"
#include "planner/sizing/admission.h"

namespace autoscaler::planner {

// Says which request or bundle each packed unit is. `kind` is that of the workload's requests.
void AppendPlacements(const ClusterState& cluster, const Workload& workload,
                      const Admission& admission, DemandKind kind, const PoolLaunches& launches,
                      std::vector<Placement>& placements);

}  // namespace autoscaler::planner
