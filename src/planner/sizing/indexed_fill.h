#pragma once

#include <cstdint>
#include <vector>

#include "planner/input/item_index.h"

namespace autoscaler::planner {

// The load that Knapsack::Fill finds with SearchDepth::kOneRun among all items of the index. It
// looks each step's item up instead of weighing them all, and so cannot count the knapsack's steps.
// `needs` and `left` are by item.
Contents FillFromIndex(const Workload& workload, ItemIndex& index, const std::vector<Needs>& needs,
                       const std::vector<int64_t>& left, Hosts hosts);

}  // namespace autoscaler::planner
