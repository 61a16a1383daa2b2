#pragma once

#include <vector>

#include "planner/input/cluster_state.h"
#include "planner/input/workload.h"
#include "planner/sizing/admission.h"

namespace autoscaler::planner {

// The replicas to have besides the running ones, and what they are for.
struct Sizing {
  PendingCounts counts;
  // How many of them minimums call for.
  PendingCounts for_minimums;
  // Both are placed on the same replicas: the floor is on capacity, used or not.
  Admission pending;
  Admission floor;
  // The types whose one replica in the pending counts is there to show its size; see AddProbes.
  std::vector<int> probes;
  // The limits leave work out, or could once Ray has placed it on the cheapest fleet.
  bool limit_may_bind = false;
  // Even with this pool, the cluster's `max_workers` or its budget may leave work waiting.
  bool may_strand = false;
};

// Meets the minimums, the floor and pending work, in that order, as far as the limits allow.
// Sized again with its own pool booting, the cluster comes out the same.
Sizing SizeCluster(const ClusterState& cluster, const Workload& pending, const Workload& floor);

}  // namespace autoscaler::planner
