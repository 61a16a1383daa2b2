#pragma once

#include <optional>

#include "autoscaler/policy.h"
#include "autoscaler/value.h"

// The prices that `up` found with the user's credentials, for a head that may not be allowed to
// look them up. They are kept in the `provider` section of the head's copy of the cluster file, by
// node type, each with the spec of the machine that it is the price of.
namespace autoscaler::catalog {

inline constexpr char kLookedUpPricesKey[] = "looked_up_prices";

// Adds the price of a type, as the file declares it, to the value of that key.
void AddLookedUpPrice(const NodeType& type, double price_per_hour, Value& prices);

// Unset if there is none for the machine that the type declares, under whatever name.
std::optional<double> LookedUpPrice(const Value& prices, const NodeType& type);

// `latest`, and from `earlier` the prices that it lacks for the policy's types. Null if none.
Value MergeLookedUpPrices(Value latest, const Value& earlier, const Policy& policy);

}  // namespace autoscaler::catalog
