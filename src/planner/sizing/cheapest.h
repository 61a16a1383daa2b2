#pragma once

#include <compare>

#include "planner/sizing/sizing.h"

namespace autoscaler::planner {

// The cluster, its pending work, and its `request_resources` constraint (`floor`).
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

// `counts`, plus the replicas that each type's min_workers lacks, as far as the limits allow. A
// type with several offerings gets its cheapest with `choose_offerings`, and otherwise is skipped.
PendingCounts WithMinimums(const ClusterState& cluster, PendingCounts counts,
                           bool choose_offerings);

// Places `request_resources` and pending work at the lowest price. The replicas of `paid_for` count
// as free, but only those that turn out to be needed are kept.
Sizing SizeCheapest(const Problem& problem, const PendingCounts& paid_for, Effort& effort);

// Places as many as possible of the requests that the sizing left out, without moving placed work.
// The sizing may have been made for the same work with fewer offerings.
void TopUp(const Problem& problem, const PendingCounts& paid_for, Sizing& sizing, Effort& effort);

}  // namespace autoscaler::planner
