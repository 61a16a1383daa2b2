#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "autoscaler/snapshot.h"
#include "planner/cutting_stock/room.h"
#include "planner/input/cluster_state.h"

namespace autoscaler::planner {

inline constexpr int kNoGroupSet = -1;
inline constexpr int kNoMatch = -1;
// Every host has this much of a group set's spread dimension, which its groups share.
inline constexpr int64_t kSpreadTicks = int64_t{1} << 50;

// Interchangeable units of work: equal requests, or equal bundles of equal groups.
struct Item {
  // For STRICT_PACK, of all bundles together.
  Shape shape;
  Needs needs;
  // For a group set's item, the units in one group.
  int64_t count = 0;
  int group_set = kNoGroupSet;
  // Outside a group set: the requests that it stands for.
  std::vector<const Request*> requests;
  // Indexes into Workload::selectors, in order of preference.
  std::vector<int> selectors;
  // Its shape is among Fleet::stuck_shapes, so it keeps off partly used nodes.
  bool is_stuck = false;

  // Some offering could hold it, limits aside, or a running node has room for it.
  bool is_placeable = false;
  // Some offering might hold it, which is unknown until that offering's first node has started.
  bool is_in_doubt = false;
  // It asks for no accelerator, and a plain offering (one with no accelerators) holds it, or might.
  bool spares_accelerators = false;
  // With `spares_accelerators`: the best MatchRank among those plain offerings.
  int plain_rank = 0;
  // A plain offering might hold it, and a first node of that offering is booting or launchable.
  bool awaits_plain_probe = false;
  // It is a bundle of a group in which another bundle asks for an accelerator.
  bool has_accelerator_sibling = false;
  // `spares_accelerators` is set, but an offering with accelerators would hold it more cheaply.
  bool is_cheaper_on_accelerators = false;
  // A first guess at what a unit costs to hold.
  double value = 0;
};

// One of the groups of a group set.
struct GroupSetMember {
  const Group* group = nullptr;
  // The entries of this alternative, sorted by shape.
  std::vector<const Request*> bundles;
};

// Equal placement groups under one of their alternatives. The sets for the alternatives of the same
// groups are adjacent in Workload::group_sets.
struct PlacementGroupSet {
  Strategy strategy = Strategy::kPack;
  int alternative = 0;
  // Whether the next group set is a further alternative.
  bool has_fallback = false;
  std::vector<GroupSetMember> members;
  // A range of Workload::items.
  int first_item = 0;
  int end_item = 0;
};

// Everything besides room that decides which items a host may take.
struct Profile {
  // Those that it meets, as ascending indexes into Workload::selectors.
  std::vector<int> selectors;
  bool is_partly_used = false;

  bool operator==(const Profile&) const = default;
  // Of two hosts, the one that meets the first selector in which they differ comes later.
  std::strong_ordering operator<=>(const Profile& other) const;
};

// The index of the first of the item's selectors that the host meets, or kNoMatch.
int MatchRank(const Item& item, const Profile& profile);

// Hosts that are alike, and hold the same work.
struct Hosts {
  bool is_running = false;
  int offering = kNoOffering;
  // An index into Workload::profiles.
  int profile = 0;
  // If running, a range of Workload::nodes. Otherwise a range of the offering's pending replicas,
  // with one host of each.
  int64_t first = 0;
  int64_t count = 0;
  Room room;
  Contents holds;
};

// An empty replica of an offering.
struct NodeTemplate {
  Room first_host;
  Room other_hosts;
  // An offering of unknown size holds nothing, not even work that needs no resources.
  bool is_known = false;
  // By dimension: whether the amount is unknown, and counts as zero in the rooms above.
  std::vector<bool> is_unknown;
  // The selectors that it would meet if every unknown label had a matching value.
  Profile at_best;
};

// A resource that some demand names. A Room has an amount of each.
struct Dimension {
  enum class Kind : uint8_t { kPlain, kDevices, kImplicit, kSpread };

  // For kSpread, the id of the group set's first group.
  ResourceName name;
  Kind kind = Kind::kPlain;
};

// Demand and capacity in the same numbered terms. Nothing in it depends on the order of requests.
struct Workload {
  std::vector<Dimension> dimensions;
  // How many of them every Room stores densely.
  int dense_dimensions = 0;
  std::vector<LabelSelector> selectors;
  // The items of group sets come first.
  std::vector<Item> items;
  std::vector<PlacementGroupSet> group_sets;
  // Requests for the resources of a placement group, which no launch provides.
  std::vector<const Request*> inside_groups;

  // The offerings' profiles come first, so an offering's index is also that of its profile.
  std::vector<Profile> profiles;
  // By offering.
  std::vector<NodeTemplate> templates;
  // In the order in which they are filled: those that stay anyway come first.
  std::vector<Hosts> running;
  // Indexes into Snapshot::nodes.
  std::vector<size_t> nodes;

  // Whether an empty replica of the offering could hold a unit.
  bool OfferingHolds(int offering, const Item& item) const;
  // As MatchRank, for an empty replica of the offering, assuming the best of every unknown resource
  // and label. Also kNoMatch if a known resource is too small for one unit.
  int RankAtBest(int offering, const Item& item) const;
};

// Whether the offering, which meets the item's selector of this rank, may be launched for the item
// alone. Work that a plain offering suits as well gets accelerators only as a last resort: with
// `launch_for_cpu_work`, or if another bundle of its placement group asks for an accelerator.
bool MayLaunchFor(const OfferingInfo& offering, const Item& item, int rank);

// Pending requests and groups, against free room.
Workload PendingWorkload(const ClusterState& cluster);
// `request_resources`, against total capacity.
Workload ConstraintWorkload(const ClusterState& cluster);

}  // namespace autoscaler::planner
