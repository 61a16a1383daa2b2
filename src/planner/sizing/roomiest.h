#pragma once

#include <optional>
#include <vector>

#include "planner/input/pending_counts.h"
#include "planner/input/workload.h"

// Which node types make the most of a limit.
namespace autoscaler::planner {

// Whether a replica of the type may be launched for the item, and not just as a last resort. Limits
// and backoff are another matter.
bool Serves(const ClusterState& cluster, const Workload& workload, int offering, const Item& item);

// By type, how many to offer on top of `counts` so that no replica is bought while one that holds
// more of this work could be had instead. Room that the work cannot use does not count: for work
// that needs little memory, types that differ only in memory are equal, and all are offered.
PendingCounts RoomiestOffer(const ClusterState& cluster, const Workload& workload,
                            const PendingCounts& counts);

// Work that arrives a little at a time gets a small node each time, and those could use up the
// cluster's max_workers. Once busy small nodes take half of it, this gives an offer without them. A
// node is small if a larger one holds the pending work at about the same price for each unit, so
// that the offer wastes at most one partly filled node.
std::optional<PendingCounts> OfferForLastPlaces(const ClusterState& cluster,
                                                const Workload& workload,
                                                const PendingCounts& counts);

// As RoomiestOffer, with the largest type alone. If no type is the largest in every resource, there
// is an offer for each of the few best. Types with accelerators are ranked apart from those
// without.
std::vector<PendingCounts> LargestAloneOffers(const ClusterState& cluster, const Workload& workload,
                                              const PendingCounts& counts);

}  // namespace autoscaler::planner
