#pragma once

#include <string>
#include <vector>

#include "autoscaler/policy.h"
#include "autoscaler/value.h"
#include "status/status.h"

// What `autoscaler offerings` prints: what each type may become, cheapest for each GPU or CPU
// first. Nodes and backoffs come from `status`, which is empty if no daemon runs.
namespace autoscaler::status {

std::string OfferingListText(const std::vector<NodeType>& types, const Status& status,
                             absl::Time now);
Value OfferingListValue(const std::vector<NodeType>& types, const Status& status, absl::Time now);

}  // namespace autoscaler::status
