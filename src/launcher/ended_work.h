#pragma once

#include <string>
#include <vector>

#include "autoscaler/policy.h"
#include "status/status.h"

namespace autoscaler::launcher {

// The busy nodes that a daemon with this status would drain under `policy`, as steps for `up` to
// show. None if the policy ends no work.
std::vector<std::string> StepsThatEndWork(const status::Status& status, const Policy& policy);

// The step for the workers that are outdated under `policy`. Empty if none is.
// `with_facts` is the policy with the offerings of its families.
std::string StepThatRollsOut(const status::Status& status, const Policy& policy,
                             const Policy& with_facts);

}  // namespace autoscaler::launcher
