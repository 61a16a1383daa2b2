#pragma once

#include "autoscaler/policy.h"
#include "autoscaler/snapshot.h"
#include "model/node_groups.h"

// What Ray's libraries are told of the node types, and what Ray Data makes of it.
namespace autoscaler::reconciler {

// Ray Train refuses a run that needs more of any resource than the groups add up to, so no maximum
// is ever too low. There are no groups while a worker type's CPUs or accelerators are unknown.
NodeGroups NodeGroupsOf(const Policy& policy, const Snapshot& snapshot);

// A busy Ray Data job asks `request_resources` for one more node of every group, whatever it needs.
// Of the groups that have no node, this keeps only the smallest without accelerators.
void TrimRequestOfRayData(const Policy& policy, Snapshot& snapshot);

}  // namespace autoscaler::reconciler
