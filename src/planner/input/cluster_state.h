#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "autoscaler/planner.h"
#include "planner/input/offerings.h"

namespace autoscaler::planner {

inline constexpr int kNoOffering = -1;

// In the order in which replicas are given up to get under a maximum.
enum class NodeState : uint8_t {
  kBooting,
  // Idle for its type's timeout.
  kExpired,
  kIdle,
  kBusy,
  kHead,
  // Leaving already, or evicted.
  kGone,
};

// What the planner makes of a replica.
struct Member {
  // An index into ClusterState::offerings.
  int offering = kNoOffering;
  NodeState state = NodeState::kGone;
  // Of the host that was busy last.
  absl::Duration idle_for;
};

// The workers of one offering.
struct OfferingWorkers {
  // Idle or not.
  int64_t running = 0;
  // Indexes of replicas, the last to be cancelled first.
  std::vector<size_t> booting;
  // How many of those are never cancelled: their size is unknown, or a host is at work already.
  int64_t committed = 0;
};

// The workers of one node type.
struct TypeWorkers {
  // Its offerings, as a range of ClusterState::offerings.
  int first_offering = 0;
  int end_offering = 0;
  int64_t running = 0;

  bool HasSeveralOfferings() const { return end_offering - first_offering > 1; }
};

// The fleet, sorted out against the policy and cut down to its maximums.
struct ClusterState {
  ClusterState(const Policy& the_policy, const Snapshot& the_snapshot, const Fleet& the_fleet);

  // What the replica was launched at, or else its offering's price. Unset if neither is known.
  std::optional<double> PriceOf(size_t replica) const;

  const Policy& policy;
  const Snapshot& snapshot;
  const Fleet& fleet;
  Offerings offerings;
  // In the order of Fleet::replicas.
  std::vector<Member> members;
  // By offering, and by node type.
  std::vector<OfferingWorkers> workers;
  std::vector<TypeWorkers> types;
  // Workers of all types.
  int64_t running = 0;
  // Of the running workers and the head, as they were launched; and what booting replicas cost
  // above today's price of their types.
  double running_price = 0;
  // Replicas above a maximum or of a type or an offering that is gone.
  std::vector<Removal> evictions;
};

}  // namespace autoscaler::planner
