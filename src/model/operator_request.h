#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "autoscaler/policy.h"
#include "autoscaler/snapshot.h"

namespace autoscaler {

// What `autoscaler request` has asked for. It is kept apart from the GCS's one resource constraint,
// which every call of `request_resources` overwrites, as Ray Data does all the time.
struct OperatorRequest {
  std::vector<Request> bundles;
  std::optional<absl::Time> expires_at;

  bool IsInForce(absl::Time now) const {
    return !bundles.empty() && (!expires_at || now < *expires_at);
  }
};

// The operator's entries of Demand::floor are numbered from here, beyond any list of the GCS's.
inline constexpr int kFirstOperatorIndex = 1'000'000'000;

inline bool IsOperators(const Request& entry) { return entry.index >= kFirstOperatorIndex; }

// Adds the operator's bundles to Demand::floor, so that the cluster meets the larger of the two
// requests and not their sum. A bundle of either request is left out if it fits into a bundle of
// the other that has the same shape or is obtainable: on a live node, or on an offering that is not
// in `failing`. Entries keep their indexes. Returns the bundles that were left out.
std::vector<Request> AddOperatorRequest(const std::vector<Request>& bundles, const Policy& policy,
                                        const std::set<OfferingKey>& failing, Snapshot& snapshot);

}  // namespace autoscaler
