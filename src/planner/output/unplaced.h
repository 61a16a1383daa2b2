#pragma once

#include <vector>

#include "autoscaler/plan.h"
#include "planner/sizing/admission.h"

namespace autoscaler::planner {

// Lists what the admission left out, with the reasons. `planned` is the pending counts of the plan,
// and `kind` is that of the workload's requests.
void AppendUnplaced(const ClusterState& cluster, const Workload& workload,
                    const Admission& admission, const PendingCounts& planned, DemandKind kind,
                    std::vector<Unplaced>& unplaced);

}  // namespace autoscaler::planner
