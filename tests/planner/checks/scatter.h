#pragma once

#include <cstdint>

#include "tests/planner/checks/generator.h"

namespace autoscaler::checks {

// Launches all that a plan calls for, puts the requests on the nodes with no regard for the plan,
// and plans again, until nothing more is launched. Gives how many requests are left waiting. The
// case must have only requests without selectors or accelerators, and no nodes.
int64_t LeftWaitingWhenScattered(Case input, uint64_t seed);

}  // namespace autoscaler::checks
