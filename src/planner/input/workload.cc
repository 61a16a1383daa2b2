#include "planner/input/workload.h"

#include <algorithm>
#include <span>
#include <utility>

#include "planner/input/capacity.h"
#include "planner/input/item_index.h"
#include "planner/input/items.h"
#include "planner/input/pending_counts.h"
#include "planner/input/unknowns.h"

namespace autoscaler::planner {
namespace {

// The value of work that no offering holds: high, so that it gets first claim on running nodes.
constexpr double kIrreplaceable = 100;
// Work that needs next to nothing still has some value.
constexpr double kMostUnitsValued = 1e6;

void NotePlainOffering(int rank, Item& item) {
  item.plain_rank = item.spares_accelerators ? std::min(item.plain_rank, rank) : rank;
  item.spares_accelerators = true;
}

// For an offering not known to hold the item. `probeable`: a node of it is booting or launchable.
void NoteDoubt(const OfferingInfo& offering, int rank, bool probeable, Item& item) {
  if (rank == kNoMatch) return;
  item.is_in_doubt = true;
  if (offering.has_accelerator || AsksForAccelerator(item.shape.resources)) return;
  if (!item.selectors.empty() && AsksForAccelerator(item.shape.selectors[rank])) return;
  NotePlainOffering(rank, item);
  item.awaits_plain_probe |= probeable;
}

void NoteAcceleratorSiblings(Workload& workload) {
  for (const PlacementGroupSet& group_set : workload.group_sets) {
    const auto items =
        std::span(workload.items).first(group_set.end_item).subspan(group_set.first_item);
    const bool is_mixed = std::ranges::any_of(
        items, [](const Item& item) { return AsksForAccelerator(item.shape.resources); });
    for (Item& item : items) item.has_accelerator_sibling = is_mixed;
  }
}

// By offering: whether a replica is booting, or could be launched now.
std::vector<bool> ProbeableOfferings(const ClusterState& cluster) {
  const PendingCounts none(cluster.offerings.size());
  std::vector<bool> probeable(none.size());
  for (int offering = 0; offering < std::ssize(none); ++offering) {
    probeable[offering] =
        !cluster.workers[offering].booting.empty() || Launchable(cluster, none, offering) > 0;
  }
  return probeable;
}

// Sets the item's fields that depend on the offerings: whether it can be placed, and at what cost.
void Appraise(const ClusterState& cluster, const Workload& workload,
              const std::vector<bool>& probeable, Item& item) {
  item.value = kIrreplaceable;
  double plain_value = kIrreplaceable;
  for (int offering = 0; offering < std::ssize(cluster.offerings); ++offering) {
    const OfferingInfo& info = cluster.offerings[offering];
    if (info.limit == 0) continue;
    if (!workload.OfferingHolds(offering, item)) {
      NoteDoubt(info, workload.RankAtBest(offering, item), probeable[offering], item);
      continue;
    }
    item.is_placeable = true;
    if (!info.has_accelerator)
      NotePlainOffering(MatchRank(item, workload.profiles[offering]), item);
    const NodeTemplate& node_template = workload.templates[offering];
    auto units = static_cast<double>(node_template.first_host.Capacity(item.needs));
    if (const int others = info.type().hosts_per_replica - 1; others > 0) {
      units += others * static_cast<double>(node_template.other_hosts.Capacity(item.needs));
    }
    const double value = info.cost / std::min(units, kMostUnitsValued);
    item.value = std::min(item.value, value);
    if (!info.has_accelerator) plain_value = std::min(plain_value, value);
  }
  item.is_cheaper_on_accelerators = item.spares_accelerators && item.value < plain_value;
}

// Work that no offering holds is placeable all the same if a running node has room for it.
void NoteRoomOnRunningNodes(Workload& workload) {
  std::vector<int> items;
  for (int index = 0; index < std::ssize(workload.items); ++index) {
    if (!workload.items[index].is_placeable) items.push_back(index);
  }
  ItemIndex unplaceable(workload, std::move(items));
  for (const Hosts& hosts : workload.running) {
    if (unplaceable.size() == 0) return;
    for (const int index : unplaceable.CandidatesFor(hosts)) {
      Item& item = workload.items[index];
      item.is_placeable = hosts.room.Fits(item.needs) &&
                          MatchRank(item, workload.profiles[hosts.profile]) != kNoMatch;
      if (item.is_placeable) unplaceable.Remove(index);
    }
  }
}

Workload MakeWorkload(const ClusterState& cluster, const std::vector<Request>& requests,
                      const std::vector<Group>& groups, Basis basis) {
  Workload workload;
  if (requests.empty() && groups.empty()) return workload;
  AddItems(cluster, requests, groups, workload);
  if (workload.items.empty()) return workload;
  AddCapacity(cluster, basis, workload);
  const std::vector<bool> probeable = ProbeableOfferings(cluster);
  for (Item& item : workload.items) Appraise(cluster, workload, probeable, item);
  NoteRoomOnRunningNodes(workload);
  NoteAcceleratorSiblings(workload);
  return workload;
}

}  // namespace

std::strong_ordering Profile::operator<=>(const Profile& other) const {
  const std::strong_ordering order = std::lexicographical_compare_three_way(
      selectors.begin(), selectors.end(), other.selectors.begin(), other.selectors.end(),
      [](int ours, int theirs) { return theirs <=> ours; });
  return order != 0 ? order : is_partly_used <=> other.is_partly_used;
}

int MatchRank(const Item& item, const Profile& profile) {
  if (item.is_stuck && profile.is_partly_used) return kNoMatch;
  if (item.selectors.empty()) return 0;
  for (int rank = 0; rank < std::ssize(item.selectors); ++rank) {
    if (std::ranges::binary_search(profile.selectors, item.selectors[rank])) return rank;
  }
  return kNoMatch;
}

bool Workload::OfferingHolds(int offering, const Item& item) const {
  return templates[offering].is_known && templates[offering].first_host.Fits(item.needs) &&
         MatchRank(item, profiles[offering]) != kNoMatch;
}

int Workload::RankAtBest(int offering, const Item& item) const {
  const NodeTemplate& node_template = templates[offering];
  const bool may_fit = std::ranges::all_of(item.needs, [&](const Need& need) {
    return node_template.is_unknown[need.dimension] ||
           need.ticks <= node_template.first_host.Left(need.dimension);
  });
  return may_fit ? MatchRank(item, node_template.at_best) : kNoMatch;
}

bool MayLaunchFor(const OfferingInfo& offering, const Item& item, int rank) {
  if (!offering.has_accelerator || !item.spares_accelerators || rank < item.plain_rank) return true;
  return (offering.type().launch_for_cpu_work || item.has_accelerator_sibling) &&
         !item.awaits_plain_probe;
}

Workload PendingWorkload(const ClusterState& cluster) {
  const Demand& demand = cluster.snapshot.demand;
  return MakeWorkload(cluster, demand.requests, demand.groups, Basis::kFreeRoom);
}

Workload ConstraintWorkload(const ClusterState& cluster) {
  return MakeWorkload(cluster, cluster.snapshot.demand.floor, {}, Basis::kTotalCapacity);
}

}  // namespace autoscaler::planner
