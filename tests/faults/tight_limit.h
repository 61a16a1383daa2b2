#pragma once

#include <cstdint>

#include "tests/faults/storm.h"

namespace autoscaler::faults {

// Whether the seed stands for a world of many node types under a limit that binds.
inline bool IsTightLimitSeed(uint64_t seed) { return seed % 50 == 0; }

// Submits a burst of actors for which the largest type is sure to have room within `max_workers`
// or the budget. All of them must come to run, although smaller and cheaper types are on offer.
Verdict RunTightLimit(uint64_t seed, bool keeps_trace);

}  // namespace autoscaler::faults
