#pragma once

#include "planner/sizing/packing.h"

namespace autoscaler::planner {

// As Pack, but work that asks for no accelerator must not cause more to be bought. Otherwise, once
// the offerings without accelerators run out, the search would spread the GPU work thin, one task
// to a node, to get the CPUs of those nodes.
Packing PackSparingAccelerators(const ClusterState& cluster, const Workload& workload,
                                const Selection& selection, const PendingCounts& counts,
                                Effort& effort);

}  // namespace autoscaler::planner
