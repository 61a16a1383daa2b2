#pragma once

#include <cstdint>
#include <vector>

#include "planner/cutting_stock/effort.h"
#include "planner/input/pending_counts.h"
#include "planner/input/workload.h"

namespace autoscaler::planner {

// Where a workload's items go.
struct Packing {
  std::vector<Hosts> hosts;
  // By item: the units that found no place.
  std::vector<int64_t> left;
  // The pending counts that the packing began with, plus the replicas that it bought.
  PendingCounts counts;
  // How many replicas of `counts` hold work.
  PendingCounts used;
};

// The part of a workload to place.
struct Selection {
  // By group set: how many of its groups.
  std::vector<int64_t> groups;
  bool with_requests = true;
  // Room is short, so bundles get it before requests do.
  bool groups_first = false;
  // Accelerators are bought before the work that needs none is looked at.
  bool accelerators_first = false;
  // Where shapes are bought in batches, small requests get the limits before large ones do.
  bool smallest_first = false;
};

// Puts the work on running nodes, on the pending replicas in `counts` and on new ones. Bundles are
// placed one by one: it is for the caller to see that groups come out whole.
Packing Pack(const ClusterState& cluster, const Workload& workload, const Selection& selection,
             const PendingCounts& counts, Effort& effort);

// Goes on with the requests that a packing of the workload left over.
Packing PackRest(const ClusterState& cluster, const Workload& workload, Packing packing,
                 Effort& effort);

}  // namespace autoscaler::planner
