#pragma once

#include <string>

#include "autoscaler/plan.h"
#include "planner/input/pending_counts.h"

namespace autoscaler::planner {

// What keeps one more replica of an offering from being launched.
struct Obstacles {
  // The cause of the obstacle that is least likely to clear by itself.
  UnplacedCause cause = UnplacedCause::kLimit;
  // Names every obstacle.
  std::string text;
};

// The obstacles once the pending replicas have grown to `counts`. If there are none, blames the
// type's max_workers.
Obstacles ObstaclesTo(const ClusterState& cluster, const PendingCounts& counts, int offering);

}  // namespace autoscaler::planner
