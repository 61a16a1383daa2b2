#include "planner/sizing/sizing.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "planner/sizing/limits.h"
#include "planner/sizing/roomiest.h"

namespace autoscaler::planner {
namespace {

constexpr int64_t kStepsToSettle = 400'000'000;
constexpr int kMaxSettlingRounds = 10;
// In later rounds the pool only grows, which must end.
constexpr int kFreeSettlingRounds = 2;

bool IsWithin(const Pool& part, const Pool& whole) {
  return std::ranges::equal(part, whole, std::less_equal());
}

class Sizer {
 public:
  Sizer(const Census& census, const Workload& pending, const Workload& floor)
      : census_(census), problem_{census, pending, floor} {}

  Sizing Run() && {
    Pool pool;
    pool.reserve(census_.types.size());
    for (const TypeCount& count : census_.types) pool.push_back(std::ssize(count.booting));
    Sizing sizing = Settle(WithoutCrampedReplicas(std::move(pool)));
    // What the next plan would give up is better given up now.
    for (int round = 0; round < kFreeSettlingRounds && steps_ < kStepsToSettle; ++round) {
      if (!sizing.may_strand) break;
      pool = WithoutCrampedReplicas(sizing.pool);
      if (pool == sizing.pool) break;
      sizing = Settle(std::move(pool));
    }
    return sizing;
  }

 private:
  // Adjusts the booting replicas until planning with them changes nothing.
  Sizing Settle(Pool pool) {
    Sizing* current = &SizeFor(pool);
    for (int round = 0; round < kMaxSettlingRounds && steps_ < kStepsToSettle; ++round) {
      if (current->pool == pool) break;
      const bool grows = !IsWithin(current->pool, pool);
      Pool next_pool =
          grows && round >= kFreeSettlingRounds ? UnionOf(pool, current->pool) : current->pool;
      Sizing* next = &SizeFor(next_pool);
      // Spare replicas stay if, without them, the next plan would serve less or launch others.
      const auto order = ShortfallOf(problem_, *next) <=> ShortfallOf(problem_, *current);
      if (!grows && (order > 0 || (order == 0 && !IsWithin(next->pool, next_pool)))) {
        Sizing with_spares = *current;
        with_spares.pool = std::move(pool);
        return with_spares;
      }
      pool = std::move(next_pool);
      current = next;
    }
    // Only a sizing that may strand work is looked at again, and a large one is slow to copy.
    if (current->may_strand) return *current;
    return std::move(*current);
  }

  // The part of a pool that must not be cancelled, or could not be launched again.
  Pool Irreplaceable(Pool pool) const {
    for (size_t type = 0; type < pool.size(); ++type) {
      if (!census_.catalog[type].IsUnavailable()) pool[type] = census_.types[type].committed;
    }
    return pool;
  }

  // A burst takes a moment to show in full, and the small replicas that were launched for its first
  // requests then waste the limit. They are given up if that lets more of the work run.
  Pool WithoutCrampedReplicas(Pool booting) {
    const Pool irreplaceable = Irreplaceable(booting);
    if (irreplaceable == booting) return booting;
    const Sizing& with = SizeFor(booting);
    if (!with.may_strand || &with == &Remembered(irreplaceable)) return booting;
    const Pool offer = RoomiestOffer(census_, problem_.pending, irreplaceable);
    Pool roomy = booting;
    for (size_t type = 0; type < roomy.size(); ++type) {
      roomy[type] = std::min(booting[type], irreplaceable[type] + offer[type]);
    }
    const Sizing& without = SizeFor(roomy);
    const bool gains = std::pair(ShortfallOf(problem_, without), without.may_strand) <
                       std::pair(ShortfallOf(problem_, with), with.may_strand);
    return gains ? roomy : booting;
  }

  // A tight packing is hard to find twice, so a pool that was planned from nothing, or a part of
  // one, is recognised by planning from nothing again.
  Sizing& SizeFor(const Pool& pool) {
    Sizing& fresh = Remembered(Irreplaceable(pool));
    const bool agrees = IsWithin(pool, fresh.pool) ||
                        (IsWithin(fresh.pool, pool) && BudgetHeadroom(census_, pool) >= 0);
    return agrees ? fresh : Remembered(pool);
  }

  Sizing& Remembered(const Pool& given) {
    const auto [entry, added] = sizings_.try_emplace(given);
    if (added) entry->second = SizeWithinLimits(problem_, WithMinimums(census_, given), steps_);
    return entry->second;
  }

  const Census& census_;
  const Problem problem_;
  std::map<Pool, Sizing> sizings_;
  int64_t steps_ = 0;
};

}  // namespace

Sizing SizeCluster(const Census& census, const Workload& pending, const Workload& floor) {
  return Sizer(census, pending, floor).Run();
}

}  // namespace autoscaler::planner
