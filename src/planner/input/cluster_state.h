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

// The planner's view of a replica.
struct ReplicaInfo {
  // An index into ClusterState::offerings.
  int offering = kNoOffering;
  NodeState state = NodeState::kGone;
  // The shortest idle time among the replica's hosts.
  absl::Duration idle_for;
};

// The workers of one offering.
struct OfferingWorkers {
  // Idle or not.
  int64_t running = 0;
  // Indexes into Fleet::replicas. Cancellation starts from the end.
  std::vector<size_t> booting;
  // The first this many of `booting` are never cancelled: their size is unknown, or a host is busy.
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

// The fleet, classified by offering and state, with the replicas above a maximum evicted.
struct ClusterState {
  ClusterState(const Policy& the_policy, const Snapshot& the_snapshot, const Fleet& the_fleet);

  // The replica's price at launch, or else its offering's price. Unset if neither is known.
  std::optional<double> PriceOf(size_t replica) const;

  const Policy& policy;
  const Snapshot& snapshot;
  const Fleet& fleet;
  Offerings offerings;
  // In the order of Fleet::replicas.
  std::vector<ReplicaInfo> members;
  // By offering, and by node type.
  std::vector<OfferingWorkers> workers;
  std::vector<TypeWorkers> types;
  // Running workers of all types.
  int64_t running = 0;
  // The hourly price of the running workers and the head, plus the amount by which booting replicas
  // cost more than their offerings do today.
  double running_price = 0;
  // Replicas above a maximum or of a type or an offering that is gone.
  std::vector<Removal> evictions;
};

}  // namespace autoscaler::planner
