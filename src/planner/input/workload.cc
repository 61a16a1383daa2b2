#include "planner/input/workload.h"

#include <algorithm>
#include <span>

#include "planner/input/capacity.h"
#include "planner/input/items.h"
#include "planner/input/pool.h"
#include "planner/input/unknowns.h"

namespace autoscaler::planner {
namespace {

// The value of work that no type holds, so that it gets the first claim on running nodes.
constexpr double kIrreplaceable = 100;
// Work that needs next to nothing still has some value.
constexpr double kMostUnitsValued = 1e6;

void NotePlainType(int rank, Item& item) {
  item.plain_rank = item.spares_accelerators ? std::min(item.plain_rank, rank) : rank;
  item.spares_accelerators = true;
}

// For a type that is not known to hold the item. `probeable` is whether one could be had now.
void NoteDoubt(const TypeInfo& type, int rank, bool probeable, Item& item) {
  if (rank == kNoMatch) return;
  item.is_in_doubt = true;
  if (type.has_accelerator || AsksForAccelerator(item.shape.resources)) return;
  if (!item.selectors.empty() && AsksForAccelerator(item.shape.selectors[rank])) return;
  NotePlainType(rank, item);
  item.awaits_plain_probe |= probeable;
}

void NoteAcceleratorSiblings(Workload& workload) {
  for (const Gang& gang : workload.gangs) {
    const auto items = std::span(workload.items).first(gang.end_item).subspan(gang.first_item);
    const bool is_mixed = std::ranges::any_of(
        items, [](const Item& item) { return AsksForAccelerator(item.shape.resources); });
    for (Item& item : items) item.has_accelerator_sibling = is_mixed;
  }
}

// By type: whether one is starting, or could be launched now.
std::vector<bool> ProbeableTypes(const Census& census) {
  const Pool none(census.catalog.size());
  std::vector<bool> probeable(none.size());
  for (int type = 0; type < std::ssize(none); ++type) {
    probeable[type] = !census.types[type].booting.empty() || Launchable(census, none, type) > 0;
  }
  return probeable;
}

// Sets what the item knows of the capacity: whether it has a place, and what that would cost.
void Appraise(const Census& census, const Workload& workload, const std::vector<bool>& probeable,
              Item& item) {
  item.value = kIrreplaceable;
  double plain_value = kIrreplaceable;
  for (int type = 0; type < std::ssize(census.catalog); ++type) {
    const TypeInfo& info = census.catalog[type];
    if (info.config->max_workers == 0) continue;
    if (!workload.TypeHolds(type, item)) {
      NoteDoubt(info, workload.RankAtBest(type, item), probeable[type], item);
      continue;
    }
    item.is_placeable = true;
    if (!info.has_accelerator) NotePlainType(MatchRank(item, workload.profiles[type]), item);
    const Blank& blank = workload.blanks[type];
    auto units = static_cast<double>(blank.first_host.Capacity(item.needs));
    if (const int others = info.config->hosts_per_replica - 1; others > 0) {
      units += others * static_cast<double>(blank.other_hosts.Capacity(item.needs));
    }
    const double value = info.cost / std::min(units, kMostUnitsValued);
    item.value = std::min(item.value, value);
    if (!info.has_accelerator) plain_value = std::min(plain_value, value);
  }
  item.is_cheaper_on_accelerators = item.spares_accelerators && item.value < plain_value;
  item.is_placeable =
      item.is_placeable || std::ranges::any_of(workload.running, [&](const Hosts& hosts) {
        return hosts.room.Fits(item.needs) &&
               MatchRank(item, workload.profiles[hosts.profile]) != kNoMatch;
      });
}

Workload MakeWorkload(const Census& census, const std::vector<Request>& requests,
                      const std::vector<Group>& groups, Basis basis) {
  Workload workload;
  if (requests.empty() && groups.empty()) return workload;
  AddItems(census, requests, groups, workload);
  if (workload.items.empty()) return workload;
  AddCapacity(census, basis, workload);
  const std::vector<bool> probeable = ProbeableTypes(census);
  for (Item& item : workload.items) Appraise(census, workload, probeable, item);
  NoteAcceleratorSiblings(workload);
  return workload;
}

}  // namespace

int MatchRank(const Item& item, const Profile& profile) {
  if (item.is_stuck && profile.is_partly_used) return kNoMatch;
  if (item.selectors.empty()) return 0;
  for (int rank = 0; rank < std::ssize(item.selectors); ++rank) {
    if (profile.matches[item.selectors[rank]]) return rank;
  }
  return kNoMatch;
}

bool Workload::TypeHolds(int type, const Item& item) const {
  return blanks[type].is_known && blanks[type].first_host.Fits(item.needs) &&
         MatchRank(item, profiles[type]) != kNoMatch;
}

int Workload::RankAtBest(int type, const Item& item) const {
  const Blank& blank = blanks[type];
  const bool may_fit = std::ranges::all_of(item.needs, [&](const Need& need) {
    return blank.is_unknown[need.dimension] || need.ticks <= blank.first_host.Left(need.dimension);
  });
  return may_fit ? MatchRank(item, blank.at_best) : kNoMatch;
}

bool MayLaunchFor(const TypeInfo& type, const Item& item, int rank) {
  if (!type.has_accelerator || !item.spares_accelerators || rank < item.plain_rank) return true;
  return (type.config->launch_for_cpu_work || item.has_accelerator_sibling) &&
         !item.awaits_plain_probe;
}

Workload PendingWorkload(const Census& census) {
  const Demand& demand = census.snapshot.demand;
  return MakeWorkload(census, demand.requests, demand.groups, Basis::kFreeRoom);
}

Workload FloorWorkload(const Census& census) {
  return MakeWorkload(census, census.snapshot.demand.floor, {}, Basis::kTotalCapacity);
}

}  // namespace autoscaler::planner
