#pragma once

#include "autoscaler/policy.h"
#include "autoscaler/value.h"
#include "config/problems.h"

namespace autoscaler::config {

// Both take a config whose worker limits are settled.
void CheckSparesAndSchedules(const Value& config, Problems& problems);

// Fills in Policy::schedules, and raises each max_workers to the highest of any hour.
void AddSchedules(const Value& config, Policy& policy);

}  // namespace autoscaler::config
