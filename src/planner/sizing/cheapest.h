#pragma once

#include <compare>

#include "planner/sizing/sizing.h"

namespace autoscaler::planner {

// What is to be served, and by which types.
struct Problem {
  const ClusterState& cluster;
  const Workload& pending;
  const Workload& floor;
};

// What a sizing does not serve, the most pressing first. Work that nothing could hold is not
// counted.
struct Shortfall {
  double minimums = 0;
  double floor = 0;
  double groups = 0;
  double requests = 0;

  auto operator<=>(const Shortfall&) const = default;
};

Shortfall ShortfallOf(const Problem& problem, const Sizing& sizing);

// The pending counts, and what the limits allow of the replicas that each type's minimum lacks. A
// type with several offerings gets the cheapest with `choose_offerings`, and otherwise none yet.
PendingCounts WithMinimums(const ClusterState& cluster, PendingCounts counts,
                           bool choose_offerings);

// Places the floor and pending work at the lowest price. The replicas of `paid_for` cost nothing,
// but only those that turn out to be needed are kept.
Sizing SizeCheapest(const Problem& problem, const PendingCounts& paid_for, Effort& effort);

// Places what it can of the requests that the sizing left out, and moves nothing. The sizing may be
// that of the same work on fewer types.
void TopUp(const Problem& problem, const PendingCounts& paid_for, Sizing& sizing, Effort& effort);

}  // namespace autoscaler::planner
