#pragma once

#include <cstdint>

#include "planner/cutting_stock/effort.h"
#include "planner/sizing/admission.h"
#include "planner/sizing/squatters.h"

namespace autoscaler::planner {

// What could leave work waiting for good. The mildest comes first.
enum class Risk : uint8_t {
  kNone,
  // Every offering that serves some item could reach its own maximum, or is in backoff. Buying
  // other offerings does not make that worse.
  kTypeLimit,
  // A limit that offerings share could run out, so it matters which are bought: the cluster's
  // `max_workers`, its budget, or the `max_workers` of a type with several offerings.
  kSharedLimit,
};

struct WorstCase {
  Risk risk = Risk::kNone;
  // About how many requests and bundles could then be left waiting.
  double most_waiting = 0;
};

// Ray does not follow a plan's packing: it puts any unit on any node where that fits, in any order.
// This bounds what Ray could then leave over on the running nodes and `counts`, and checks that the
// limits have room for the replicas that it would take. The bound is conservative, but assumes that
// squatters stay where the plan puts them; pass an empty Squatting to drop that assumption.
WorstCase FindWorstCase(const ClusterState& cluster, const Workload& workload,
                        const Admission& admission, const PendingCounts& counts,
                        const Squatting& squatting, Effort& effort);

}  // namespace autoscaler::planner
