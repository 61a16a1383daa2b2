#pragma once

#include <optional>
#include <vector>

#include "planner/input/pending_counts.h"
#include "planner/input/workload.h"

// Chooses the offerings that fit the most work under a limit. An "offer" here is, by offering, the
// number of further replicas that a search may buy.
namespace autoscaler::planner {

// Whether the offering may be launched for the item, and not just as a last resort. Ignores
// headroom and backoff.
bool Serves(const ClusterState& cluster, const Workload& workload, int offering, const Item& item);

// An offer on top of `counts` under which no replica is bought while a roomier one is available.
// Room that the work cannot use does not count: for work that needs little memory, offerings that
// differ only in memory are equal, and all are offered.
PendingCounts RoomiestOffer(const ClusterState& cluster, const Workload& workload,
                            const PendingCounts& counts);

// Work that arrives a little at a time gets a small node each time, and those could use up the
// cluster's max_workers. Once busy small nodes take half of it, this gives an allowance without the
// sizes that the fleet has outgrown: those whose next size up costs no more than the busy small
// nodes together. So new nodes grow with the fleet, and a partly filled one at most doubles the
// bill. Where sizes are too far apart for that, it still goes one size above the `cheapest` plan's:
// by a bounded step, or by any for the last place. Unset if that plan may stand.
std::optional<PendingCounts> AllowanceWithoutSmallNodes(const ClusterState& cluster,
                                                        const Workload& workload,
                                                        const PendingCounts& counts,
                                                        const PendingCounts& cheapest);

// As RoomiestOffer, with the largest offering alone. If none is the largest in every resource,
// returns an offer for each of the best few. Offerings with and without accelerators are ranked
// separately.
std::vector<PendingCounts> LargestAloneOffers(const ClusterState& cluster, const Workload& workload,
                                              const PendingCounts& counts);

}  // namespace autoscaler::planner
