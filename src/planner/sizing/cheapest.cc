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
  for (size_t index = workload.gangs.size(); index-- > 0;) {
    const Gang& gang = workload.gangs[index];
    is_placeable |= std::all_of(workload.items.begin() + gang.first_item,
                                workload.items.begin() + gang.end_item,
                                [](const Item& item) { return item.is_placeable; });
    if (gang.alternative == 0 && std::exchange(is_placeable, false)) {
      left += static_cast<double>(GroupsLeftOut(workload, admission.groups, index));
    }
  }
  return left;
}

int64_t BelowMinimum(const Census& census, int type) {
  const int64_t minimum = census.catalog[type].config->min_workers;
  return std::max<int64_t>(minimum - census.types[type].running, 0);
}

// Counts replicas that are needed anyway, then those paid for, then the cheapest to launch.
void MeetOverallMinimum(const Census& census, const Pool& paid_for, Sizing& sizing) {
  Pool& counted = sizing.for_minimums;
  int64_t missing =
      census.policy.min_workers - std::accumulate(counted.begin(), counted.end(), census.running);
  if (missing <= 0) return;
  std::vector<int> types(counted.size());
  std::iota(types.begin(), types.end(), 0);
  std::ranges::stable_sort(types, {}, [&](int type) {
    const TypeInfo& info = census.catalog[type];
    return std::pair(-static_cast<int64_t>(info.config->priority), info.cost);
  });
  const auto count = [&](int type, int64_t available) {
    const int64_t more = std::clamp<int64_t>(available, 0, missing);
    missing -= more;
    counted[type] += more;
    sizing.pool[type] = std::max(sizing.pool[type], counted[type]);
  };
  for (const int type : types) count(type, sizing.pool[type] - counted[type]);
  for (const int type : types) count(type, paid_for[type] - counted[type]);
  for (const int type : types) count(type, Launchable(census, sizing.pool, type));
}

// Sets the pool to the replicas that hold work, meet a minimum or cannot be cancelled.
void Gather(const Census& census, const Pool& paid_for, Sizing& sizing) {
  sizing.pool = UnionOf(sizing.pending.packing.used, sizing.floor.packing.used);
  sizing.for_minimums.clear();
  for (int type = 0; type < std::ssize(paid_for); ++type) {
    sizing.for_minimums.push_back(std::min(BelowMinimum(census, type), paid_for[type]));
    sizing.pool[type] =
        std::max({sizing.pool[type], sizing.for_minimums[type], census.types[type].committed});
  }
  MeetOverallMinimum(census, paid_for, sizing);
}

}  // namespace

Shortfall ShortfallOf(const Problem& problem, const Sizing& sizing) {
  int64_t below_minimums = 0;
  for (int type = 0; type < std::ssize(sizing.pool); ++type) {
    below_minimums += std::max<int64_t>(BelowMinimum(problem.census, type) - sizing.pool[type], 0);
  }
  return {.minimums = static_cast<double>(below_minimums),
          .floor = RequestsLeft(problem.floor, sizing.floor.packing),
          .groups = GroupsLeft(problem.pending, sizing.pending),
          .requests = RequestsLeft(problem.pending, sizing.pending.packing)};
}

Pool WithMinimums(const Census& census, Pool pool) {
  for (int type = 0; type < std::ssize(pool); ++type) {
    const int64_t missing = BelowMinimum(census, type) - pool[type];
    if (missing > 0) pool[type] += std::min(missing, Launchable(census, pool, type));
  }
  return pool;
}

Sizing SizeCheapest(const Problem& problem, const Pool& paid_for, Effort& effort) {
  const auto& [census, pending, floor] = problem;
  Sizing sizing;
  sizing.floor = Admit(census, floor, paid_for, effort);
  sizing.pending = Admit(census, pending, sizing.floor.packing.pool, effort);
  Gather(census, paid_for, sizing);
  // Replicas that pending work needs anyway may meet the floor too.
  if (sizing.floor.packing.pool != paid_for &&
      sizing.pending.packing.pool != sizing.floor.packing.pool) {
    Sizing other;
    other.pending = Admit(census, pending, paid_for, effort);
    other.floor = Admit(census, floor, other.pending.packing.pool, effort);
    Gather(census, paid_for, other);
    if (std::pair(ShortfallOf(problem, other), CostOf(census, other.pool) + 1e-9) <
        std::pair(ShortfallOf(problem, sizing), CostOf(census, sizing.pool))) {
      sizing = std::move(other);
    }
  }
  return sizing;
}

void TopUp(const Problem& problem, const Pool& paid_for, Sizing& sizing, Effort& effort) {
  Packing& floor = sizing.floor.packing;
  Packing& pending = sizing.pending.packing;
  floor.pool = UnionOf(floor.pool, pending.pool);
  floor = PackRest(problem.census, problem.floor, std::move(floor), effort);
  pending.pool = floor.pool;
  pending = PackRest(problem.census, problem.pending, std::move(pending), effort);
  floor.pool = pending.pool;
  Gather(problem.census, paid_for, sizing);
}

}  // namespace autoscaler::planner
