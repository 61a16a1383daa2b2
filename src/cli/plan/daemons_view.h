#pragma once

#include <vector>

#include "autoscaler/planner.h"
#include "autoscaler/value.h"

// What a running daemon knows and a snapshot does not show, read from its status, so that `plan`
// agrees with it. A null status adds nothing.
namespace autoscaler::cli {

// The launches under way, the backoffs and what nodes have shown of their types.
void AddDaemonsView(const Value& status, Policy& policy, Fleet& supposed);

// Adds the booting replicas that have not joined. The others get the type and the price that the
// daemon knows them by, which a raylet does not tell once its type has been renamed or repriced.
void AddSupposedReplicas(const std::vector<Replica>& supposed, Fleet& fleet);

// Adds the work on nodes that are being preempted. Takes out the work that the daemon holds back
// for what it has seen, and gives that with the daemon's reasons.
std::vector<Unplaced> AdjustDemand(const Value& status, Demand& demand);

}  // namespace autoscaler::cli
