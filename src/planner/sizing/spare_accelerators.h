#pragma once

#include "planner/sizing/packing.h"

namespace autoscaler::planner {

// Packs as Pack does, but sees to it that work which asks for no accelerator adds none. Once the
// types without accelerators run out, the search would spread the GPU work thin, one task to a
// node, to win the CPUs of those nodes.
Packing PackSparingAccelerators(const ClusterState& cluster, const Workload& workload,
                                const Selection& selection, const PendingCounts& counts,
                                Effort& effort);

}  // namespace autoscaler::planner
