#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "autoscaler/snapshot.h"

namespace autoscaler {

struct LaunchTarget {
  // Replicas, before pacing.
  int64_t count = 0;
  // How many of `count` are exempt from `upscaling_speed`: those that a minimum or a placement
  // group needs, and probes of an offering of unknown size.
  int64_t unpaced = 0;
  std::string reason;
  // `count` by Offering::id, which is empty for a type that lists no offerings.
  std::map<std::string, int64_t> offerings;
  // `unpaced` likewise, with no zero entries.
  std::map<std::string, int64_t> unpaced_offerings;
};

enum class RemovalCause : uint8_t {
  kIdle,
  // Still booting, and nothing needs it any more.
  kNotNeeded,
  // Above a maximum. It may be busy.
  kOverLimit,
  // Its type or its offering is no longer in the config. It may be busy.
  kTypeRemoved,
  // The causes from here to kOperator come from the reconciler, and never appear in a plan.
  kPreempted,
  kUnhealthy,
  kBootFailed,
  // Its work costs less elsewhere.
  kConsolidated,
  // A type of higher priority can take its work.
  kLowerPriority,
  // Its type has been edited since its launch.
  kOutdated,
  kTooOld,
  // The cloud has scheduled an interruption, which is still some time off.
  kScheduledEvent,
  // `autoscaler drain`
  kOperator,
  // Above a maximum that is lower at this hour. It may be busy.
  kSchedule,
};

struct Removal {
  std::string instance_id;
  RemovalCause cause = RemovalCause::kIdle;
  std::string reason;
};

enum class KeepCause : uint8_t {
  kHead,
  kBusy,
  kNotIdleLongEnough,
  kMinimum,
  kFloor,
  kDemand,
  kSpare
};

struct Kept {
  // An index into Fleet::replicas.
  size_t replica = 0;
  KeepCause cause = KeepCause::kBusy;
};

enum class DemandKind : uint8_t { kRequest, kGroup, kFloor };

// An entry of Demand, by its `index`.
struct DemandRef {
  DemandKind kind = DemandKind::kRequest;
  int index = 0;

  auto operator<=>(const DemandRef&) const = default;
};

enum class UnplacedCause : uint8_t {
  // No type could ever hold it. Only this is reported to the GCS, which may cancel such tasks.
  kInfeasible,
  kLimit,
  kBudget,
  kBackOff,
  // No type of known size takes it, but one whose resources are unknown might.
  kUnknownResources,
  // It runs inside a placement group, or on one named node, so no launch helps it.
  kWaiting,
  // It fits an offering's declared resources, but that offering's nodes reported less.
  kNodeTooSmall,
  // Nodes were bought for it, and Ray did not place it on them.
  kDidNotLand,
};

struct Unplaced {
  DemandRef demand;
  // For a placement group, the sum of its bundles.
  Shape shape;
  int64_t count = 0;
  UnplacedCause cause = UnplacedCause::kInfeasible;
  // The type that the reason is about, if there is one.
  std::string node_type;
  std::string reason;
  // Offering::id, if that type lists offerings.
  std::string offering;
  // With kBudget: the offering's price is unknown, so raising the budget would not help.
  bool lacks_price = false;
};

struct Holding {
  DemandRef demand;
  // For a placement group: indexes into its `alternatives`, and into that alternative's entries.
  int alternative = 0;
  int bundle = 0;
  int64_t count = 0;
};

// Hosts that each take the same work: `new_nodes` new hosts, or else those in `instance_ids`.
struct Placement {
  std::string node_type;
  int64_t new_nodes = 0;
  std::vector<std::string> instance_ids;
  bool booting = false;
  std::vector<Holding> holds;
  // Offering::id, if the type lists offerings. For a family's existing hosts, it may be that of
  // another offering of their size.
  std::string offering;
};

struct Plan {
  // By node type, with no zero entries.
  std::map<std::string, LaunchTarget, std::less<>> launch;
  std::vector<Removal> terminate;
  // Every running replica that stays.
  std::vector<Kept> kept;
  std::vector<Unplaced> unplaced;
  std::vector<Placement> placements;
  // The price of the launches alone, and of the whole cluster once the plan is carried out.
  // Replicas of unknown price are left out of both sums, and counted in the next two fields.
  double launch_price_per_hour = 0;
  double cluster_price_per_hour = 0;
  int64_t unpriced_launches = 0;
  int64_t unpriced_replicas = 0;
  // A maximum or the budget could run out before all the work is placed, so the order of the
  // launches matters.
  bool limit_may_bind = false;
};

}  // namespace autoscaler
