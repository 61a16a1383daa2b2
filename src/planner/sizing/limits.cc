#include "planner/sizing/limits.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "planner/sizing/roomiest.h"
#include "planner/sizing/squatters.h"
#include "planner/sizing/worst_case.h"

namespace autoscaler::planner {
namespace {

constexpr int64_t kStepsPerSizing = 150'000'000;
// Economized bisects at most this many times, and stops once this many steps have been spent.
constexpr int kMaxHalvings = 4;
constexpr int64_t kStepsToEconomize = 150'000'000;

// The problem with each offering limited to its running and `paid_for` replicas plus `offer`.
class NarrowProblem {
 public:
  NarrowProblem(const Problem& whole, const PendingCounts& paid_for, const PendingCounts& allowance,
                const Squatting& squatting)
      : cluster_(whole.cluster), pending_(whole.pending), resource_constraint_(whole.floor) {
    for (size_t offering = 0; offering < allowance.size(); ++offering) {
      int64_t& limit = cluster_.offerings[offering].limit;
      limit = std::min(
          limit, cluster_.workers[offering].running + paid_for[offering] + allowance[offering]);
    }
    // Recompute costs and values, so that the search runs as if the file had these limits.
    SetCosts(cluster_.offerings, cluster_.fleet);
    CopyValues(PendingWorkload(cluster_), pending_);
    CopyValues(ConstraintWorkload(cluster_), resource_constraint_);
    if (squatting.IsPossible()) BarSquatters(squatting, pending_);
  }
  NarrowProblem(const NarrowProblem&) = delete;
  NarrowProblem& operator=(const NarrowProblem&) = delete;

  Problem problem() const { return {cluster_, pending_, resource_constraint_}; }

 private:
  static void CopyValues(const Workload& from, Workload& to) {
    for (size_t item = 0; item < to.items.size(); ++item) {
      to.items[item].value = from.items[item].value;
    }
  }

  ClusterState cluster_;
  Workload pending_;
  Workload resource_constraint_;
};

struct RatedSizing {
  Sizing sizing;
  Shortfall shortfall;
  WorstCase worst;

  bool IsShort() const { return shortfall != Shortfall{.minimums = shortfall.minimums}; }
  bool MayStrand() const { return worst.risk == Risk::kSharedLimit; }
};

class LimitSpender {
 public:
  LimitSpender(const Problem& problem, const PendingCounts& paid_for)
      : problem_(problem), cluster_(problem.cluster), paid_for_(paid_for) {
    for (int offering = 0; offering < std::ssize(paid_for); ++offering) {
      every_offering_.push_back(Headroom(cluster_, paid_for, offering));
      launchable_offerings_ += Launchable(cluster_, paid_for, offering) > 0 ? 1 : 0;
    }
  }

  Sizing Run() {
    RatedSizing best = Rated(Sized(problem_, paid_for_));
    if (const auto allowance =
            AllowanceWithoutSmallNodes(cluster_, problem_.pending, paid_for_, best.sizing.counts)) {
      RatedSizing larger = From(*allowance, paid_for_);
      larger.sizing.limit_may_bind = true;
      if (larger.shortfall <= best.shortfall) best = std::move(larger);
    }
    if (best.worst.risk == Risk::kNone && !best.IsShort()) return std::move(best.sizing);
    squatting_ = FindSquatting(cluster_, problem_.pending, best.sizing.counts);
    if (squatting_.IsPossible()) best = WithoutSquatters(Rated(std::move(best.sizing)));
    if (launchable_offerings_ > 1 && (best.MayStrand() || best.IsShort())) {
      RatedSizing roomy = Roomiest();
      if (IsBetter(roomy, best)) best = Economized(std::move(roomy));
    }
    best.sizing.limit_may_bind = true;
    best.sizing.may_strand = best.MayStrand();
    return std::move(best.sizing);
  }

  int64_t steps() const { return steps_; }

 private:
  Sizing Sized(const Problem& problem, const PendingCounts& paid_for) {
    Effort effort(kStepsPerSizing);
    Sizing sizing = SizeCheapest(problem, paid_for, effort);
    steps_ += effort.spent();
    return sizing;
  }

  RatedSizing Rated(Sizing sizing) {
    Effort effort(kStepsPerSizing);
    const Shortfall shortfall = ShortfallOf(problem_, sizing);
    const WorstCase worst = FindWorstCase(cluster_, problem_.pending, sizing.pending, sizing.counts,
                                          squatting_, effort);
    steps_ += effort.spent();
    return {std::move(sizing), shortfall, worst};
  }

  // Buys within `offer` first, and then from any offering for the work that is left.
  RatedSizing From(const PendingCounts& allowance, const PendingCounts& paid_for) {
    const NarrowProblem narrow(problem_, paid_for, allowance, squatting_);
    Sizing sizing = Sized(narrow.problem(), paid_for);
    // A group is placed whole, so it cannot be added to a packing that is done.
    if (ShortfallOf(problem_, sizing).groups > 0 && HoldsBack(allowance, sizing.counts)) {
      Sizing other = Sized(problem_, UnionOf(paid_for, sizing.counts));
      if (ShortfallOf(problem_, other) <= ShortfallOf(problem_, sizing)) sizing = std::move(other);
    }
    Effort effort(kStepsPerSizing);
    TopUp(problem_, paid_for_, sizing, effort);
    steps_ += effort.spent();
    return Rated(std::move(sizing));
  }

  // Whether `offer` is used up for an offering that the real limits still allow.
  bool HoldsBack(const PendingCounts& allowance, const PendingCounts& counts) const {
    for (int offering = 0; offering < std::ssize(counts); ++offering) {
      if (counts[offering] >= paid_for_[offering] + allowance[offering] &&
          Launchable(cluster_, counts, offering) > 0) {
        return true;
      }
    }
    return false;
  }

  // If squatters endanger other work, buys them room on offerings that are not scarce.
  RatedSizing WithoutSquatters(RatedSizing cheapest) {
    if (cheapest.worst.risk == Risk::kNone) return cheapest;
    RatedSizing apart = From(every_offering_, paid_for_);
    const bool is_safer =
        apart.worst.risk < cheapest.worst.risk || LeavesFewerWaiting(apart, cheapest);
    return apart.shortfall <= cheapest.shortfall && is_safer ? std::move(apart)
                                                             : std::move(cheapest);
  }

  // The best fleet of the roomiest offerings. The search is not exact, so a mix of offerings can do
  // worse than one of them alone, and the largest are also tried alone.
  RatedSizing Roomiest() {
    const Workload& workload = problem_.pending.items.empty() ? problem_.floor : problem_.pending;
    std::vector<PendingCounts> tried = {RoomiestOffer(cluster_, workload, paid_for_)};
    RatedSizing best = From(tried.front(), paid_for_);
    for (const PendingCounts& allowance : LargestAloneOffers(cluster_, workload, paid_for_)) {
      if (!best.IsShort() && !best.MayStrand()) break;
      if (std::ranges::find(tried, allowance) != tried.end()) continue;
      RatedSizing alone = From(tried.emplace_back(allowance), paid_for_);
      if (std::pair(alone.shortfall, alone.MayStrand()) <
          std::pair(best.shortfall, best.MayStrand())) {
        best = std::move(alone);
      }
    }
    return best;
  }

  static bool LeavesFewerWaiting(const RatedSizing& a, const RatedSizing& b) {
    return a.worst.most_waiting < b.worst.most_waiting;
  }

  bool IsBetter(const RatedSizing& roomy, const RatedSizing& cheap) const {
    if (roomy.shortfall < cheap.shortfall) return true;
    if (!cheap.MayStrand()) return false;
    if (roomy.shortfall == cheap.shortfall) {
      return !roomy.MayStrand() || LeavesFewerWaiting(roomy, cheap);
    }
    if (roomy.shortfall.minimums > cheap.shortfall.minimums ||
        roomy.shortfall.floor > cheap.shortfall.floor) {
      return false;
    }
    // The cheap fleet places more, but only if the right work is picked and packed as planned, and
    // Ray decides both. The exception is a complete cheap plan with no budget: under `max_workers`
    // alone roomy nodes hold whatever cheap ones do, so the roomy search was merely unlucky.
    return (cheap.IsShort() || cluster_.policy.max_price_per_hour) &&
           LeavesFewerWaiting(roomy, cheap);
  }

  // Bisects for the fewest roomy replicas that keep the worst-case risk from rising, and buys the
  // cheapest offerings for the rest of the work.
  RatedSizing Economized(RatedSizing best) {
    if (best.MayStrand() || best.IsShort()) return best;
    PendingCounts bought = UnionOf(best.sizing.counts, paid_for_);
    for (size_t offering = 0; offering < bought.size(); ++offering) {
      bought[offering] -= paid_for_[offering];
    }
    const int64_t all = std::accumulate(bought.begin(), bought.end(), int64_t{0});
    int64_t too_few = 0;
    int64_t enough = all;
    for (int halving = 0; halving < kMaxHalvings; ++halving) {
      if (enough - too_few <= 1 || steps_ >= kStepsToEconomize) break;
      const int64_t kept = std::midpoint(enough, too_few);
      PendingCounts counts = paid_for_;
      for (size_t offering = 0; offering < counts.size(); ++offering) {
        counts[offering] +=
            static_cast<int64_t>(static_cast<double>(bought[offering]) * static_cast<double>(kept) /
                                 static_cast<double>(all));
      }
      RatedSizing other = From(every_offering_, counts);
      const bool is_safe = !other.IsShort() && other.worst.risk <= best.worst.risk;
      (is_safe ? enough : too_few) = kept;
      if (is_safe && CostOf(cluster_, other.sizing.counts) < CostOf(cluster_, best.sizing.counts)) {
        best = std::move(other);
      }
    }
    return best;
  }

  const Problem& problem_;
  const ClusterState& cluster_;
  const PendingCounts& paid_for_;
  // Every offering's full headroom: an offer that narrows nothing.
  PendingCounts every_offering_;
  int launchable_offerings_ = 0;
  Squatting squatting_;
  int64_t steps_ = 0;
};

}  // namespace

Sizing SizeWithinLimits(const Problem& problem, const PendingCounts& paid_for, int64_t& steps) {
  LimitSpender spender(problem, paid_for);
  Sizing sizing = spender.Run();
  steps += spender.steps();
  return sizing;
}

}  // namespace autoscaler::planner
