#pragma once

#include <vector>

#include "planner/input/workload.h"

namespace autoscaler::planner {

// An offering that holds an item, or might.
struct Candidate {
  int offering = kNoOffering;
  // Whether the offering holds the item is unknown until its first node has started.
  bool is_in_doubt = false;
  // See MayLaunchFor. Ignores limits and backoff.
  bool may_launch = false;
};

// In order of preference: offerings that may be launched for the item first, then by its selectors,
// without accelerators if it asks for none, by priority, and by cost per unit. The head's type is
// left out unless it can have workers.
std::vector<Candidate> CandidatesFor(const ClusterState& cluster, const Workload& workload,
                                     const Item& item);

}  // namespace autoscaler::planner
