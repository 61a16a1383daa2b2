#pragma once

#include <string>
#include <vector>

#include "status/status.h"

// What the daemon's status document says of money. An unknown price is never shown as zero.
namespace autoscaler::status {

// Whether any type or node has a price.
bool HasPrices(const Status& status);

// Each as DollarsOrMore gives it: what the nodes cost an hour, what those of one entry of
// `node_types` do, and what has been spent.
std::string PriceOfCluster(const Status& status);
std::string PriceOfType(const Status& status, const TypeStatus& type);
std::string SpendOfCluster(const Status& status);
// " (2 nodes unpriced)", or nothing.
std::string UnpricedNote(const Status& status);

// Where the budget is exceeded, holds back a type or a minimum, or misses nodes; a sentence each.
std::vector<std::string> BudgetProblems(const Status& status);

}  // namespace autoscaler::status
