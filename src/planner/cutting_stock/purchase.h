#pragma once

#include <vector>

#include "planner/cutting_stock/effort.h"
#include "planner/cutting_stock/market.h"

namespace autoscaler::planner {

// Orders that serve as many goods as the limits allow, at the lowest cost it can find. The work
// grows with the kinds of goods and offers, not with their counts.
//
// It finds the cheapest fleet in fractions of replicas (relaxation.h), rounds that to whole
// replicas, and then repacks the most wasteful ones (repacking.h). The loads for single hosts come
// from knapsack.h.
std::vector<Order> Purchase(const Market& market, Effort& effort);

}  // namespace autoscaler::planner
