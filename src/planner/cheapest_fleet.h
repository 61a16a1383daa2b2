#pragma once

#include <cstdint>
#include <vector>

#include "autoscaler/planner.h"

namespace autoscaler::planner {

struct CheapestFleet {
  std::vector<Placement> placements;
  bool holds_all = false;
  // The known prices of the replicas to launch, and how many have none.
  double price_per_hour = 0;
  int64_t unpriced = 0;
};

// The cheapest launches that hold the snapshot's pending work, if it lands where it is planned.
// MakePlan differs: it also meets minimums, and allows for Ray placing the work otherwise.
// With `spreads_spot` they are spread over spot pools, as MakePlan's are.
CheapestFleet FindCheapestFleet(const Policy& policy, const Snapshot& snapshot, const Fleet& fleet,
                                bool spreads_spot = false);

}  // namespace autoscaler::planner
