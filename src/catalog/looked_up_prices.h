#pragma once

#include <map>
#include <optional>
#include <string>

#include "autoscaler/policy.h"
#include "autoscaler/provider.h"
#include "autoscaler/value.h"

// The prices that `up` found with the user's credentials, for a head that may not be allowed to
// look them up. They are kept in the `provider` section of the head's copy of the cluster file, by
// node type, each with the spec hash of the machine that was priced.
namespace autoscaler::catalog {

inline constexpr char kLookedUpPricesKey[] = "looked_up_prices";

// On-demand prices, by instance type.
using PriceList = std::map<std::string, double, std::less<>>;

// Adds an entry to `prices`, the value of that key, if the facts have a price that the type lacks.
// `type` must be as the file declares it.
void AddLookedUpPrices(const NodeType& type, const TypeFacts& facts, Value& prices);

// Matches by spec hash, so a renamed type keeps its price. Unset if no entry matches.
std::optional<double> LookedUpPrice(const Value& prices, const NodeType& type);
PriceList LookedUpPriceList(const Value& prices, const NodeType& type);

// `latest`, plus the `earlier` prices of the policy's unpriced types that it lacks. May be null.
Value MergeLookedUpPrices(Value latest, const Value& earlier, const Policy& policy);

}  // namespace autoscaler::catalog
