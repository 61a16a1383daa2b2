#pragma once

#include <string>
#include <vector>

#include "daemon/describe_types.h"
#include "launcher/cluster.h"

// What `up` does about node types that have no `price_per_hour`.
namespace autoscaler::launcher {

// Asks the provider only if it may know a price that the file lacks.
daemon::TypeDescriptions LookUpPrices(const Cluster& cluster);

// What the budget will hold back or leave out for want of a price, each with its fix. `validate`
// has said so already where the provider knows no prices.
std::vector<std::string> UnknownPriceWarnings(const Cluster& cluster,
                                              const daemon::TypeDescriptions& lookup);

// The value of `provider.looked_up_prices` for the head, once the cluster is prepared.
Value PricesForHead(const Cluster& cluster, const daemon::TypeDescriptions& lookup);

}  // namespace autoscaler::launcher
