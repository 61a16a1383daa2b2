#include "planner/sizing/sizing.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

namespace autoscaler::planner {
namespace {

constexpr int64_t kStepsPerSizing = 150'000'000;
constexpr int64_t kStepsToSettle = 400'000'000;
constexpr int kMaxSettlingRounds = 10;
// In later rounds the pool only grows, which must end.
constexpr int kFreeSettlingRounds = 2;

bool IsWithin(const Pool& part, const Pool& whole) {
  return std::ranges::equal(part, whole, std::less_equal());
}

Pool UnionOf(Pool a, const Pool& b) {
  for (size_t type = 0; type < a.size(); ++type) a[type] = std::max(a[type], b[type]);
  return a;
}

double RequestsLeft(const Packing& packing) {
  return std::accumulate(packing.left.begin(), packing.left.end(), 0.0,
                         [](double sum, int64_t left) { return sum + static_cast<double>(left); });
}

class Sizer {
 public:
  Sizer(const Census& census, const Workload& pending, const Workload& floor)
      : census_(census), pending_(pending), floor_(floor) {}

  // Adjusts the booting replicas until planning with them changes nothing.
  Sizing Settle() && {
    Pool pool;
    pool.reserve(census_.types.size());
    for (const TypeCount& count : census_.types) pool.push_back(std::ssize(count.booting));
    Sizing* current = &SizeFor(pool);
    for (int round = 0; round < kMaxSettlingRounds && steps_ < kStepsToSettle; ++round) {
      if (current->pool == pool) break;
      const bool grows = !IsWithin(current->pool, pool);
      Pool next_pool =
          grows && round >= kFreeSettlingRounds ? UnionOf(pool, current->pool) : current->pool;
      Sizing* next = &SizeFor(next_pool);
      // Spare replicas stay if, without them, the next plan would serve less or launch others.
      const auto order = Shortfall(*next) <=> Shortfall(*current);
      if (!grows && (order > 0 || (order == 0 && !IsWithin(next->pool, next_pool)))) {
        current->pool = pool;
        break;
      }
      pool = std::move(next_pool);
      current = next;
    }
    return std::move(*current);
  }

 private:
  // A tight packing is hard to find twice, so a pool that was planned from nothing, or a part of
  // one, is recognised by planning from nothing again.
  Sizing& SizeFor(const Pool& pool) {
    Pool irreplaceable = pool;
    for (size_t type = 0; type < pool.size(); ++type) {
      if (census_.catalog[type].IsUnavailable()) continue;
      irreplaceable[type] = census_.types[type].committed;
    }
    Sizing& fresh = Remembered(irreplaceable);
    const bool agrees = IsWithin(pool, fresh.pool) ||
                        (IsWithin(fresh.pool, pool) && BudgetHeadroom(census_, pool) >= 0);
    return agrees ? fresh : Remembered(pool);
  }

  Sizing& Remembered(const Pool& given) {
    const auto [entry, added] = sizings_.try_emplace(given);
    if (added) entry->second = SizeWith(given);
    return entry->second;
  }

  // What is not served, the most pressing first.
  std::array<double, 4> Shortfall(const Sizing& sizing) const {
    const auto negated_sum = [](const std::vector<int64_t>& counts) {
      return -static_cast<double>(std::accumulate(counts.begin(), counts.end(), int64_t{0}));
    };
    int64_t below_minimums = 0;
    for (int type = 0; type < std::ssize(sizing.pool); ++type) {
      below_minimums += std::max<int64_t>(BelowMinimum(type) - sizing.pool[type], 0);
    }
    return {static_cast<double>(below_minimums), RequestsLeft(sizing.floor.packing),
            negated_sum(sizing.pending.groups), RequestsLeft(sizing.pending.packing)};
  }

  int64_t BelowMinimum(int type) const {
    const int64_t minimum = census_.catalog[type].config->min_workers;
    return std::max<int64_t>(minimum - census_.types[type].running, 0);
  }

  // The replicas of `given` are paid for, but only those that turn out to be needed are kept.
  Sizing SizeWith(const Pool& given) {
    Pool pool = given;
    for (int type = 0; type < std::ssize(pool); ++type) {
      const int64_t missing = BelowMinimum(type) - pool[type];
      if (missing > 0) pool[type] += std::min(missing, Launchable(census_, pool, type));
    }
    Effort effort(kStepsPerSizing);
    Sizing sizing;
    sizing.floor = Admit(census_, floor_, pool, effort);
    sizing.pending = Admit(census_, pending_, sizing.floor.packing.pool, effort);
    Gather(pool, sizing);
    // Replicas that pending work needs anyway may meet the floor too.
    if (sizing.floor.packing.pool != pool &&
        sizing.pending.packing.pool != sizing.floor.packing.pool) {
      Sizing other;
      other.pending = Admit(census_, pending_, pool, effort);
      other.floor = Admit(census_, floor_, other.pending.packing.pool, effort);
      Gather(pool, other);
      if (std::pair(Shortfall(other), CostOf(census_, other.pool) + 1e-9) <
          std::pair(Shortfall(sizing), CostOf(census_, sizing.pool))) {
        sizing = std::move(other);
      }
    }
    steps_ += effort.spent();
    return sizing;
  }

  // Sets the pool to the replicas that hold work, meet a minimum or cannot be cancelled.
  void Gather(const Pool& paid_for, Sizing& sizing) const {
    sizing.pool = UnionOf(sizing.pending.packing.used, sizing.floor.packing.used);
    for (int type = 0; type < std::ssize(paid_for); ++type) {
      sizing.for_minimums.push_back(std::min(BelowMinimum(type), paid_for[type]));
      sizing.pool[type] =
          std::max({sizing.pool[type], sizing.for_minimums[type], census_.types[type].committed});
    }
    MeetOverallMinimum(paid_for, sizing);
  }

  // Counts replicas that are needed anyway, then those paid for, then the cheapest to launch.
  void MeetOverallMinimum(const Pool& paid_for, Sizing& sizing) const {
    Pool& counted = sizing.for_minimums;
    int64_t missing = census_.policy.min_workers -
                      std::accumulate(counted.begin(), counted.end(), census_.running);
    if (missing <= 0) return;
    std::vector<int> types(counted.size());
    std::iota(types.begin(), types.end(), 0);
    std::ranges::stable_sort(types, {}, [&](int type) {
      const TypeInfo& info = census_.catalog[type];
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
    for (const int type : types) count(type, Launchable(census_, sizing.pool, type));
  }

  const Census& census_;
  const Workload& pending_;
  const Workload& floor_;
  std::map<Pool, Sizing> sizings_;
  int64_t steps_ = 0;
};

}  // namespace

Sizing SizeCluster(const Census& census, const Workload& pending, const Workload& floor) {
  return Sizer(census, pending, floor).Settle();
}

}  // namespace autoscaler::planner
