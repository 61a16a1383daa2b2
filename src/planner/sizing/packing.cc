#include "planner/sizing/packing.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "planner/sizing/packer.h"

namespace autoscaler::planner {
namespace {

// With more kinds of running host than this, they are only filled one after another.
constexpr int64_t kMaxJointHosts = 24;

struct Approach {
  // Running nodes are filled in the same search as new ones, instead of before.
  bool is_joint = false;
  // Highest first.
  std::vector<std::optional<int>> priorities;
};

std::vector<std::optional<int>> PrioritiesOf(const Offerings& offerings) {
  std::vector<std::optional<int>> priorities;
  for (const OfferingInfo& offering : offerings) {
    if (offering.limit > 0) priorities.emplace_back(offering.type().priority);
  }
  std::ranges::sort(priorities, std::greater());
  priorities.erase(std::unique(priorities.begin(), priorities.end()), priorities.end());
  if (priorities.empty()) priorities.emplace_back();
  return priorities;
}

// Work gets its first selector before its second, a type without accelerators before one with,
// and then the highest priority.
Packing PackBy(const Approach& approach, const Workload& workload, Packer packer) {
  int ranks = 1;
  for (const Item& item : workload.items) {
    ranks = std::max(ranks, static_cast<int>(item.selectors.size()));
  }
  bool with_running = approach.is_joint;
  if (!with_running) packer.FillHosts(0);
  for (int rank = 0; rank < ranks; ++rank) {
    for (const bool last_resort : {false, true}) {
      for (const std::optional<int>& priority : approach.priorities) {
        if (!packer.HasWorkLeft()) return std::move(packer).Finish();
        packer.Buy({rank, last_resort, priority}, std::exchange(with_running, false));
      }
    }
  }
  return std::move(packer).Finish();
}

// The bundles and the requests that are left over, though they could have had a place.
std::pair<double, double> LeftOver(const Workload& workload, const Packing& packing) {
  std::pair<double, double> left;
  for (size_t index = 0; index < workload.items.size(); ++index) {
    const Item& item = workload.items[index];
    if (!item.is_placeable) continue;
    (item.group_set == kNoGroupSet ? left.second : left.first) +=
        static_cast<double>(packing.left[index]);
  }
  return left;
}

bool SuitsJointSearch(const Workload& workload, const Packing& packing) {
  const int64_t loaded = std::ranges::count_if(
      packing.hosts, [](const Hosts& hosts) { return hosts.is_running && !hosts.holds.empty(); });
  if (loaded == 0 || loaded > kMaxJointHosts || workload.items.size() == 1) return false;
  return std::ranges::count_if(workload.running, [&](const Hosts& hosts) {
           return std::ranges::any_of(
               workload.items, [&](const Item& item) { return hosts.room.Fits(item.needs); });
         }) <= kMaxJointHosts;
}

}  // namespace

Packing Pack(const ClusterState& cluster, const Workload& workload, const Selection& selection,
             const PendingCounts& counts, Effort& effort) {
  if (workload.items.empty()) return {.counts = counts, .used = PendingCounts(counts.size())};
  const auto pack = [&](const Approach& approach) {
    return PackBy(approach, workload, Packer(cluster, workload, selection, counts, effort));
  };
  Approach approach{.priorities = PrioritiesOf(cluster.offerings)};
  Packing best = pack(approach);
  const auto is_complete = [&] { return LeftOver(workload, best) == std::pair(0.0, 0.0); };

  // Under an overall limit, small replicas of a preferred type can crowd out demand.
  if (approach.priorities.size() > 1 && !is_complete()) {
    Packing other = pack({.priorities = {std::nullopt}});
    if (LeftOver(workload, other) < LeftOver(workload, best)) best = std::move(other);
  }
  // Large requests in the first batches used up a limit. Small ones first may place more.
  if (const auto [bundles, requests] = LeftOver(workload, best);
      workload.items.size() > kMaxBatch && best.counts != counts && bundles == 0 && requests > 0) {
    Selection reversed = selection;
    reversed.smallest_first = true;
    Packing other = PackBy(approach, workload, Packer(cluster, workload, reversed, counts, effort));
    if (LeftOver(workload, other) < LeftOver(workload, best)) best = std::move(other);
  }
  if ((best.counts != counts || !is_complete()) && !effort.Exhausted() &&
      SuitsJointSearch(workload, best)) {
    approach.is_joint = true;
    Packing other = pack(approach);
    if (std::pair(LeftOver(workload, other), CostOf(cluster, other.counts) + 1e-9) <
        std::pair(LeftOver(workload, best), CostOf(cluster, best.counts))) {
      best = std::move(other);
    }
  }
  return best;
}

Packing PackRest(const ClusterState& cluster, const Workload& workload, Packing packing,
                 Effort& effort) {
  if (LeftOver(workload, packing).second == 0) return packing;
  return PackBy({.priorities = PrioritiesOf(cluster.offerings)}, workload,
                Packer(cluster, workload, std::move(packing), effort));
}

}  // namespace autoscaler::planner
