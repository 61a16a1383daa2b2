#include "planner/sizing/cheapest.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace autoscaler::planner {
namespace {

double RequestsLeft(const Workload& workload, const Packing& packing) {
  double left = 0;
  for (size_t item = 0; item < packing.left.size(); ++item) {
    if (workload.items[item].is_placeable) left += static_cast<double>(packing.left[item]);
  }
  return left;
}

double GroupsLeft(const Workload& workload, const Admission& admission) {
  double left = 0;
  bool is_placeable = false;
  for (size_t index = workload.group_sets.size(); index-- > 0;) {
    const PlacementGroupSet& group_set = workload.group_sets[index];
    is_placeable |= std::all_of(workload.items.begin() + group_set.first_item,
                                workload.items.begin() + group_set.end_item,
                                [](const Item& item) { return item.is_placeable; });
    if (group_set.alternative == 0 && std::exchange(is_placeable, false)) {
      left += static_cast<double>(GroupsLeftOut(workload, admission.groups, index));
    }
  }
  return left;
}

int64_t BelowMinimum(const ClusterState& cluster, const PendingCounts& counts, int type) {
  const int64_t minimum = cluster.policy.node_types[type].min_workers;
  return minimum == 0 ? 0 : std::max<int64_t>(minimum - WorkersOfType(cluster, counts, type), 0);
}

// The offerings from `first` up to `end`, by priority and then by cost.
std::vector<int> InOrderOfPreference(const ClusterState& cluster, int first, int end) {
  std::vector<int> offerings(end - first);
  std::iota(offerings.begin(), offerings.end(), first);
  std::ranges::stable_sort(offerings, {}, [&](int offering) {
    const OfferingInfo& info = cluster.offerings[offering];
    return std::pair(-static_cast<int64_t>(info.type().priority), info.cost);
  });
  return offerings;
}

// Counts `missing` more replicas of these offerings toward a minimum: first those that the work
// needs anyway, then those in `paid_for`, then new ones by priority and cost.
void MeetMinimum(const ClusterState& cluster, const PendingCounts& paid_for, int first, int end,
                 int64_t missing, bool may_launch, Sizing& sizing) {
  if (missing <= 0) return;
  PendingCounts& counted = sizing.for_minimums;
  const std::vector<int> offerings = InOrderOfPreference(cluster, first, end);
  const auto count = [&](int offering, int64_t available) {
    const int64_t more = std::clamp<int64_t>(available, 0, missing);
    missing -= more;
    counted[offering] += more;
    sizing.counts[offering] = std::max(sizing.counts[offering], counted[offering]);
  };
  for (const int offering : offerings) count(offering, sizing.counts[offering] - counted[offering]);
  for (const int offering : offerings) count(offering, paid_for[offering] - counted[offering]);
  if (!may_launch) return;
  for (const int offering : offerings)
    count(offering, Launchable(cluster, sizing.counts, offering));
}

// Sets the pending counts to the replicas that hold work, meet a minimum or cannot be cancelled.
void Gather(const ClusterState& cluster, const PendingCounts& paid_for, Sizing& sizing) {
  sizing.counts = UnionOf(sizing.pending.packing.used, sizing.floor.packing.used);
  sizing.for_minimums.assign(paid_for.size(), 0);
  for (size_t offering = 0; offering < paid_for.size(); ++offering) {
    sizing.counts[offering] =
        std::max(sizing.counts[offering], cluster.workers[offering].committed);
  }
  // Count the `paid_for` replicas of all types before any launch. Otherwise a launch for one type
  // could take the place of another type's booting replica under a shared limit.
  for (const bool may_launch : {false, true}) {
    for (int type = 0; type < std::ssize(cluster.types); ++type) {
      const TypeWorkers& range = cluster.types[type];
      MeetMinimum(cluster, paid_for, range.first_offering, range.end_offering,
                  BelowMinimum(cluster, sizing.for_minimums, type), may_launch, sizing);
    }
  }
  const PendingCounts& counted = sizing.for_minimums;
  const int64_t workers = std::accumulate(counted.begin(), counted.end(), cluster.running);
  MeetMinimum(cluster, paid_for, 0, static_cast<int>(paid_for.size()),
              cluster.policy.min_workers - workers, /*may_launch=*/true, sizing);
}

}  // namespace

Shortfall ShortfallOf(const Problem& problem, const Sizing& sizing) {
  int64_t below_minimums = 0;
  for (int type = 0; type < std::ssize(problem.cluster.types); ++type) {
    below_minimums += BelowMinimum(problem.cluster, sizing.counts, type);
  }
  return {.minimums = static_cast<double>(below_minimums),
          .floor = RequestsLeft(problem.floor, sizing.floor.packing),
          .groups = GroupsLeft(problem.pending, sizing.pending),
          .requests = RequestsLeft(problem.pending, sizing.pending.packing)};
}

PendingCounts WithMinimums(const ClusterState& cluster, PendingCounts counts,
                           bool choose_offerings) {
  for (int type = 0; type < std::ssize(cluster.types); ++type) {
    const TypeWorkers& range = cluster.types[type];
    if (BelowMinimum(cluster, counts, type) == 0) continue;
    if (range.HasSeveralOfferings() && !choose_offerings) continue;
    for (const int offering :
         InOrderOfPreference(cluster, range.first_offering, range.end_offering)) {
      counts[offering] +=
          std::min(BelowMinimum(cluster, counts, type), Launchable(cluster, counts, offering));
    }
  }
  return counts;
}

Sizing SizeCheapest(const Problem& problem, const PendingCounts& paid_for, Effort& effort) {
  const auto& [cluster, pending, floor] = problem;
  Sizing sizing;
  sizing.floor = Admit(cluster, floor, paid_for, effort);
  sizing.pending = Admit(cluster, pending, sizing.floor.packing.counts, effort);
  Gather(cluster, paid_for, sizing);
  // Replicas that pending work needs anyway may also meet `request_resources`.
  if (sizing.floor.packing.counts != paid_for &&
      sizing.pending.packing.counts != sizing.floor.packing.counts) {
    Sizing other;
    other.pending = Admit(cluster, pending, paid_for, effort);
    other.floor = Admit(cluster, floor, other.pending.packing.counts, effort);
    Gather(cluster, paid_for, other);
    if (std::pair(ShortfallOf(problem, other), CostOf(cluster, other.counts) + 1e-9) <
        std::pair(ShortfallOf(problem, sizing), CostOf(cluster, sizing.counts))) {
      sizing = std::move(other);
    }
  }
  return sizing;
}

void TopUp(const Problem& problem, const PendingCounts& paid_for, Sizing& sizing, Effort& effort) {
  Packing& floor = sizing.floor.packing;
  Packing& pending = sizing.pending.packing;
  floor.counts = UnionOf(floor.counts, pending.counts);
  floor = PackRest(problem.cluster, problem.floor, std::move(floor), effort);
  pending.counts = floor.counts;
  pending = PackRest(problem.cluster, problem.pending, std::move(pending), effort);
  floor.counts = pending.counts;
  Gather(problem.cluster, paid_for, sizing);
}

}  // namespace autoscaler::planner
