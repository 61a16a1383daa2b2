#pragma once

#include <vector>

#include "planner/input/workload.h"

namespace autoscaler::planner {

// A node type that holds an item, or might.
struct Candidate {
  int offering = kNoOffering;
  // Only a first node of the type can show whether it holds the item.
  bool is_in_doubt = false;
  // See MayLaunchFor. Limits and backoff are another matter.
  bool may_launch = false;
};

// In the order in which the user would want them: those that may be launched for the item, by its
// selectors, without accelerators if it asks for none, by priority, and by what a unit costs. The
// head's type is left out unless it can have workers.
std::vector<Candidate> CandidatesFor(const ClusterState& cluster, const Workload& workload,
                                     const Item& item);

}  // namespace autoscaler::planner
