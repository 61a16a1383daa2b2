#pragma once

#include <optional>

#include "autoscaler/policy.h"
#include "autoscaler/snapshot.h"

namespace autoscaler::consolidation {

// The hourly price of the cheapest workers that hold `work` beside the head, were it free to move.
// Minimums, priorities, backoff and the budget are left out. `head` may be null. Unset if one of
// those workers has no price, or no node type holds some of the work.
std::optional<double> IdealPrice(Policy policy, Demand work, const RayNode* head);

}  // namespace autoscaler::consolidation
