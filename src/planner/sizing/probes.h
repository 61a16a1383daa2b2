#pragma once

#include "planner/sizing/sizing.h"

namespace autoscaler::planner {

// Adds probes to the sizing. A probe is one replica of an unseen offering that might hold unplaced
// work, launched to learn its resources and labels. Probes take only what the limits and the budget
// leave, and a booting probe is kept while the work waits.
void AddProbes(const ClusterState& cluster, const Workload& pending, const Workload& floor,
               Sizing& sizing);

}  // namespace autoscaler::planner
