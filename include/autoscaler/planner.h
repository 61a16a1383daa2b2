#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "autoscaler/plan.h"
#include "autoscaler/policy.h"
#include "autoscaler/snapshot.h"

namespace autoscaler {

enum class ReplicaState : uint8_t {
  // Asked for or starting: it will have its type's resources, all free.
  kBooting,
  kRunning,
  // On its way out. It takes no work, is not removed again, and counts toward no minimum or
  // maximum.
  kLeaving,
};

// A machine, or a slice of several, that the autoscaler manages.
struct Replica {
  std::string instance_id;
  std::string node_type;
  ReplicaState state = ReplicaState::kRunning;
  bool is_head = false;
  // Its live raylets, as indexes into Snapshot::nodes.
  std::vector<size_t> nodes;
  // The price at launch, if that differs from the offering's price or the offering is gone.
  std::optional<double> price_per_hour;
  // Offering::id. If empty, the replica counts as its type's first offering with headroom.
  std::string offering;
};

// What the planner must know besides the policy and the snapshot.
struct Fleet {
  // A live raylet outside these replicas takes work, but is never counted or removed. Among booting
  // replicas that nothing needs, the later ones in this list are cancelled first.
  std::vector<Replica> replicas;
  // Types that must not be launched now, each with the reason.
  std::map<std::string, std::string, std::less<>> unavailable_types;
  // Shapes that stayed pending although they seemed to fit. The GCS reports only a node's sum of
  // free GPU, so for these the room on partly used nodes is not trusted.
  std::vector<Shape> stuck_shapes;
  // As `unavailable_types`, for offerings. In a family, the id may also be an instance type, "spot"
  // or empty, for all such offerings. With no node type, it is an Offering::quota.
  std::map<OfferingKey, std::string> unavailable_offerings;
  // Of two fleets of the same price, take the one with more replicas instead of fewer.
  bool prefers_small_nodes = false;
  // For families, keyed as `unavailable_offerings`: the share by which an offering counts as dearer
  // than it is, for having been interrupted or refused lately.
  std::map<OfferingKey, double> surcharges;
  // For families, by Offering::quota: machines with more CPUs must not be launched now.
  std::map<std::string, double, std::less<>> most_cpus_by_quota;
};

// The fleet as the snapshot alone shows it, for callers that have no provider.
Fleet FleetFromSnapshot(const Policy& policy, const Snapshot& snapshot);

// Places as much demand as the limits allow, at the lowest price it can find. Pure and
// deterministic: the same inputs give the same plan, whatever the order of requests.
Plan MakePlan(const Policy& policy, const Snapshot& snapshot, const Fleet& fleet);

}  // namespace autoscaler
