#pragma once

#include <string>

#include "autoscaler/plan.h"
#include "planner/input/pool.h"

namespace autoscaler::planner {

// What keeps one more replica of a type from being launched.
struct Obstacles {
  // Of the obstacle that is least likely to pass by itself.
  UnplacedCause cause = UnplacedCause::kLimit;
  // Names every one of them.
  std::string text;
};

// Once the pool has grown to `pool`. If nothing else is in the way, it names the type's limit.
Obstacles ObstaclesTo(const Census& census, const Pool& pool, int type);

}  // namespace autoscaler::planner
