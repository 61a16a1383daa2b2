#pragma once

#include "autoscaler/plan.h"
#include "planner/input/pool.h"

namespace autoscaler::planner {

// Fills in the prices of a plan that has its `kept`, and counts the replicas that they leave out.
void PricePlan(const Census& census, const Pool& pool, Plan& plan);

}  // namespace autoscaler::planner
