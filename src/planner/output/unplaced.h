#pragma once

#include <vector>

#include "autoscaler/plan.h"
#include "planner/sizing/admission.h"

namespace autoscaler::planner {

// Lists what the admission left out, with the reasons. `planned` is the pool of the plan, and
// `kind` is that of the workload's requests.
void AppendUnplaced(const Census& census, const Workload& workload, const Admission& admission,
                    const Pool& planned, DemandKind kind, std::vector<Unplaced>& unplaced);

}  // namespace autoscaler::planner
