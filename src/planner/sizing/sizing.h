#pragma once

#include <vector>

#include "planner/input/cluster_state.h"
#include "planner/input/workload.h"
#include "planner/sizing/admission.h"

namespace autoscaler::planner {

// The replicas to have besides the running ones, and what they are for.
struct Sizing {
  PendingCounts counts;
  // How many of `counts` the min_workers settings call for.
  PendingCounts for_minimums;
  // Both are placed on the same replicas, since `request_resources` counts capacity, used or not.
  Admission pending;
  Admission floor;
  // The offerings whose one replica in `counts` is a probe; see AddProbes.
  std::vector<int> probes;
  // The limits leave work out, or could once Ray has placed it on the cheapest fleet.
  bool limit_may_bind = false;
  // Even with these counts, the cluster's `max_workers` or its budget may leave work waiting.
  bool may_strand = false;
};

// Meets the minimums, `request_resources` and pending work, in that order, within the limits. The
// result is stable: sizing again with these replicas booting gives the same counts.
Sizing SizeCluster(const ClusterState& cluster, const Workload& pending, const Workload& floor);

}  // namespace autoscaler::planner
