#pragma once

#include <cstdint>
#include <vector>

#include "planner/sizing/packing.h"

namespace autoscaler::planner {

// Why groups of a group set were turned away.
struct Refusal {
  // The bundle that found no place,
  int item = 0;
  // once the pending counts had grown to this. Empty if the group set was never refused.
  PendingCounts counts;
};

// A packing in which every group is placed whole or not at all.
struct Admission {
  Packing packing;
  // By group set: how many of its groups are placed.
  std::vector<int64_t> groups;
  std::vector<Refusal> refusals;
};

// Packs the workload, less the groups that cannot be completed. Where limits bind, groups come
// before requests.
Admission Admit(const ClusterState& cluster, const Workload& workload, const PendingCounts& counts,
                Effort& effort);

// How many groups no alternative placed. `group_set` must be the set of their first alternative.
int64_t GroupsLeftOut(const Workload& workload, const std::vector<int64_t>& groups,
                      size_t group_set);

}  // namespace autoscaler::planner
