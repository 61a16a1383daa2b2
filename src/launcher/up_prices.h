#pragma once

#include <string>
#include <vector>

#include "daemon/describe_types.h"
#include "launcher/cluster.h"

// What `up` does about node types that have no `price_per_hour`.
namespace autoscaler::launcher {

// Warnings, each with its fix, for unpriced types that the budget will not launch or not count. If
// the provider knows no prices, validation has already warned about the worker types.
std::vector<std::string> UnknownPriceWarnings(const Cluster& cluster, const Policy& policy,
                                              const daemon::TypeDescriptions& lookup);

// InvalidArgument if the provider has answered, and a family has nothing to launch.
absl::Status CheckFamiliesHaveOfferings(const Policy& policy,
                                        const daemon::TypeDescriptions& lookup);

// The value of `provider.looked_up_prices` for the head, once the cluster is prepared.
Value PricesForHead(const Cluster& cluster, const daemon::TypeDescriptions& lookup);

}  // namespace autoscaler::launcher
