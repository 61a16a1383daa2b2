#pragma once

#include <string>
#include <vector>

#include "autoscaler/value.h"

// What the daemon's status document says of money. An unknown price is never shown as zero.
namespace autoscaler::status {

// Whether any type or node has a price.
bool HasPrices(const Value& status);

// Each as DollarsOrMore gives it: what the nodes cost an hour, what those of one entry of
// `node_types` do, and what has been spent.
std::string PriceOfCluster(const Value& status);
std::string PriceOfType(const Value& status, const Value& type);
std::string SpendOfCluster(const Value& status);
// " (2 nodes unpriced)", or nothing.
std::string UnpricedNote(const Value& status);

// Where the budget is exceeded, holds back a type or a minimum, or misses nodes; a sentence each.
std::vector<std::string> BudgetProblems(const Value& status);

}  // namespace autoscaler::status
