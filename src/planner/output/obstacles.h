#pragma once

#include <string>

#include "autoscaler/plan.h"
#include "planner/input/pending_counts.h"

namespace autoscaler::planner {

// What keeps one more replica of a type from being launched.
struct Obstacles {
  // Of the obstacle that is least likely to pass by itself.
  UnplacedCause cause = UnplacedCause::kLimit;
  // Names every one of them.
  std::string text;
};

// Once the pending counts has grown to `counts`. If nothing else is in the way, it names the type's
// limit.
Obstacles ObstaclesTo(const ClusterState& cluster, const PendingCounts& counts, int offering);

}  // namespace autoscaler::planner
