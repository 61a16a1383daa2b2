#include "planner/sizing/sizing.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "planner/sizing/limits.h"
#include "planner/sizing/roomiest.h"

namespace autoscaler::planner {
namespace {

constexpr int64_t kStepsToSettle = kMostStepsCounted;
constexpr int kMaxSettlingRounds = 10;
// After this many rounds a sizing that adds replicas may not also drop any, to stop oscillation.
constexpr int kFreeSettlingRounds = 2;

bool IsWithin(const PendingCounts& part, const PendingCounts& whole) {
  return std::ranges::equal(part, whole, std::less_equal());
}

class Sizer {
 public:
  Sizer(const ClusterState& cluster, const Workload& pending, const Workload& floor)
      : cluster_(cluster), problem_{cluster, pending, floor} {}

  Sizing Run() && {
    PendingCounts counts;
    counts.reserve(cluster_.workers.size());
    for (const OfferingWorkers& count : cluster_.workers)
      counts.push_back(std::ssize(count.booting));
    Sizing sizing = Settle(WithoutCrampedReplicas(std::move(counts)));
    // Drop now the small replicas that the next plan would cancel once they were booting.
    for (int round = 0; round < kFreeSettlingRounds && steps_ < kStepsToSettle; ++round) {
      if (!sizing.may_strand) break;
      counts = WithoutCrampedReplicas(sizing.counts);
      if (counts == sizing.counts) break;
      sizing = Settle(std::move(counts));
    }
    return sizing;
  }

 private:
  // Adjusts the booting replicas until planning with them changes nothing.
  Sizing Settle(PendingCounts counts) {
    Sizing* current = &SizeFor(counts);
    for (int round = 0; round < kMaxSettlingRounds && steps_ < kStepsToSettle; ++round) {
      if (current->counts == counts) break;
      const bool grows = !IsWithin(current->counts, counts);
      PendingCounts next_counts = grows && round >= kFreeSettlingRounds
                                      ? UnionOf(counts, current->counts)
                                      : current->counts;
      Sizing* next = &SizeFor(next_counts);
      // Spare replicas stay if, without them, the next plan would serve less or launch others.
      const auto order = ShortfallOf(problem_, *next) <=> ShortfallOf(problem_, *current);
      if (!grows && (order > 0 || (order == 0 && !IsWithin(next->counts, next_counts)))) {
        Sizing with_spares = *current;
        with_spares.counts = std::move(counts);
        return with_spares;
      }
      counts = std::move(next_counts);
      current = next;
    }
    // Run reuses the cached sizing only if `may_strand`. Otherwise move it, as a copy can be slow.
    if (current->may_strand) return *current;
    return std::move(*current);
  }

  // The replicas of `counts` that must not be cancelled, or could not be launched again.
  PendingCounts Irreplaceable(PendingCounts counts) const {
    for (size_t offering = 0; offering < counts.size(); ++offering) {
      if (!cluster_.offerings[offering].IsUnavailable())
        counts[offering] = cluster_.workers[offering].committed;
    }
    return counts;
  }

  // A burst takes a moment to show in full, and the small replicas that were launched for its first
  // requests then waste the limit. They are given up if that lets more of the work run.
  PendingCounts WithoutCrampedReplicas(PendingCounts booting) {
    const PendingCounts irreplaceable = Irreplaceable(booting);
    if (irreplaceable == booting) return booting;
    const Sizing& with = SizeFor(booting);
    if (!with.may_strand || &with == &CachedSizing(irreplaceable)) return booting;
    const PendingCounts offer = RoomiestOffer(cluster_, problem_.pending, irreplaceable);
    PendingCounts roomy = booting;
    for (size_t offering = 0; offering < roomy.size(); ++offering) {
      roomy[offering] = std::min(booting[offering], irreplaceable[offering] + offer[offering]);
    }
    const Sizing& without = SizeFor(roomy);
    const bool gains = std::pair(ShortfallOf(problem_, without), without.may_strand) <
                       std::pair(ShortfallOf(problem_, with), with.may_strand);
    return gains ? roomy : booting;
  }

  // A search that starts from booting replicas may miss the tight packing that chose them. So first
  // plan from scratch, and use that plan if it contains `counts` or is contained in them.
  Sizing& SizeFor(const PendingCounts& counts) {
    Sizing& fresh = CachedSizing(Irreplaceable(counts));
    const bool agrees = IsWithin(counts, fresh.counts) ||
                        (IsWithin(fresh.counts, counts) && BudgetHeadroom(cluster_, counts) >= 0);
    return agrees ? fresh : CachedSizing(counts);
  }

  Sizing& CachedSizing(const PendingCounts& given) {
    const auto [entry, added] = sizings_.try_emplace(given);
    if (!added) return entry->second;
    // Prefer to meet a type's min_workers with the offerings that the work needs. If other types
    // then use up a shared limit, plan again with the minimum's replicas reserved first.
    const PendingCounts open = WithMinimums(cluster_, given, /*choose_offerings=*/false);
    entry->second = SizeWithinLimits(problem_, open, steps_);
    if (ShortfallOf(problem_, entry->second).minimums > 0) {
      const PendingCounts chosen = WithMinimums(cluster_, given, /*choose_offerings=*/true);
      if (chosen != open) entry->second = SizeWithinLimits(problem_, chosen, steps_);
    }
    return entry->second;
  }

  const ClusterState& cluster_;
  const Problem problem_;
  std::map<PendingCounts, Sizing> sizings_;
  int64_t steps_ = 0;
};

}  // namespace

Sizing SizeCluster(const ClusterState& cluster, const Workload& pending, const Workload& floor) {
  return Sizer(cluster, pending, floor).Run();
}

}  // namespace autoscaler::planner
