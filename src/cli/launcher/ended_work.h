#pragma once

#include <string>
#include <vector>

#include "autoscaler/policy.h"
#include "autoscaler/value.h"

namespace autoscaler::cli {

// The busy nodes that a daemon with this status would drain under `policy`, as steps for `up` to
// show. None if the policy ends no work.
std::vector<std::string> StepsThatEndWork(const Value& status, const Policy& policy);

}  // namespace autoscaler::cli
