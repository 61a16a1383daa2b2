#pragma once

#include <vector>

#include "planner/input/workload.h"

namespace autoscaler::planner {

// A sum that would overflow stops just above the largest amount.
Resources SumOf(const std::vector<const Request*>& bundles);

// Fills in the demand side of the workload: dimensions, selectors, items and group sets.
void AddItems(const ClusterState& cluster, const std::vector<Request>& requests,
              const std::vector<Group>& groups, Workload& workload);

}  // namespace autoscaler::planner
