#pragma once

#include <vector>

#include "planner/input/pending_counts.h"
#include "planner/input/workload.h"

namespace autoscaler::planner {

// Ray gives a new node to whatever is queued. CPU actors can thus fill the only four GPU nodes that
// the file allows, and leave the GPU actors waiting for good.
struct Squatting {
  // By offering: it has accelerators or is at its own maximum, and some work has no other choice.
  std::vector<bool> is_scarce;
  // By item: it is a request that fits on a scarce offering, though a plentiful one serves it too.
  std::vector<bool> is_squatter;

  bool IsPossible() const;
};

Squatting FindSquatting(const ClusterState& cluster, const Workload& workload,
                        const PendingCounts& counts);

// Changes the workload so that no squatter matches a booting or new replica of a scarce offering.
void BarSquatters(const Squatting& squatting, Workload& workload);

}  // namespace autoscaler::planner
