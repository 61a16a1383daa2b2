#pragma once

#include <string>
#include <vector>

#include "status/status.h"

// What the daemon's status document says of money. An unknown price is never shown as zero.
namespace autoscaler::status {

// Whether any type or node has a price.
bool HasPrices(const Status& status);

// Formatted by DollarsOrMore: the hourly price of all nodes, the hourly price of one type's nodes,
// and the total spent.
std::string PriceOfCluster(const Status& status);
std::string PriceOfType(const Status& status, const TypeStatus& type);
std::string SpendOfCluster(const Status& status);
// " (2 nodes unpriced)", or nothing.
std::string UnpricedNote(const Status& status);

// A sentence for each case where the budget is exceeded, blocks a launch, or omits unpriced nodes.
std::vector<std::string> BudgetProblems(const Status& status);

}  // namespace autoscaler::status
