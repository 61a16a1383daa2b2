#pragma once

#include <cstdint>
#include <vector>

#include "planner/cutting_stock/effort.h"
#include "planner/cutting_stock/knapsack.h"
#include "planner/cutting_stock/room.h"

namespace autoscaler::planner {

// A choice, rated by the linear relaxation. Its count is cut to the units that fit.
struct RatedChoice : Choice {
  // What a unit is worth beyond the price of the room that it takes.
  double profit = 0;
};

struct LoadBound {
  std::vector<RatedChoice> choices;
  // The best load in fractions, rounded down.
  Contents rounded;
  // An upper bound on the value of any load. A search can lower it by `profit` for each profitable
  // unit that it leaves out, and by the loss for each unprofitable unit that it takes.
  double ceiling = 0;
};

// Fills the room with fractions of units, by linear programming, which puts a price on each
// resource. A unit of every choice must fit.
LoadBound BoundLoads(const Room& room, const std::vector<Choice>& choices, Effort& effort);

}  // namespace autoscaler::planner
