#pragma once

#include "reconciler/round.h"

// Workers that their provider will end at a known time. Toward the end, the plan does without such
// a node and buys for its work. The node is drained once that has joined, or at the last moment.
namespace autoscaler::reconciler {

// Whether the worker is so near its time limit that it must be replaced.
bool IsExpiring(const Node& node, absl::Time now);

// After the plan: disrupts the expiring workers that need wait no longer.
void DisruptExpiring(Round& round, Inventory& inventory);

}  // namespace autoscaler::reconciler
