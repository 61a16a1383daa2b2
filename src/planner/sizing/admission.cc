#include "planner/sizing/admission.h"

#include <algorithm>
#include <utility>

#include "planner/sizing/spare_accelerators.h"

namespace autoscaler::planner {
namespace {

// After this many rounds of cutting, the cuts grow so that the search ends soon.
constexpr int kCarefulRounds = 6;
constexpr int kMaxReadmissions = 12;

// A group set that a packing did not complete.
struct ShortGroupSet {
  // The share of its worst item that was placed.
  double share = 0;
  int group_set = 0;
  int item = 0;
};

// Packs all groups together, and turns some away until the rest come out whole.
class Admitter {
 public:
  Admitter(const ClusterState& cluster, const Workload& workload, const PendingCounts& counts,
           Effort& effort)
      : cluster_(cluster),
        workload_(workload),
        counts_(counts),
        effort_(effort),
        selection_{std::vector<int64_t>(workload.group_sets.size())},
        refusals_(workload.group_sets.size()),
        fits_alone_(workload.group_sets.size(), Verdict::kUntried) {}

  Admission Run() && {
    SelectPlaceable();
    Packing packing = PackSelection(selection_);
    for (int round = 0;; ++round) {
      std::vector<ShortGroupSet> group_sets = ShortGroupSets(packing, selection_);
      if (group_sets.empty()) break;
      const bool had_advantage = std::exchange(selection_.groups_first, true);
      if (!RefuseHopeless(group_sets) && had_advantage) Cut(group_sets, packing, round);
      packing = PackSelection(selection_);
    }
    Readmit(packing);
    return {std::move(packing), std::move(selection_.groups), std::move(refusals_)};
  }

 private:
  enum class Verdict : uint8_t { kUntried, kFits, kHopeless };

  Packing PackSelection(const Selection& selection) {
    return PackSparingAccelerators(cluster_, workload_, selection, counts_, effort_);
  }

  void SelectPlaceable() {
    for (int index = 0; index < std::ssize(workload_.group_sets); ++index) {
      const PlacementGroupSet& group_set = workload_.group_sets[index];
      if (group_set.alternative == 0) selection_.groups[index] = std::ssize(group_set.members);
      for (int item = group_set.first_item; item < group_set.end_item; ++item) {
        if (workload_.items[item].is_placeable) continue;
        // A bundle that no offering could hold stays the reason, whatever a probe would show.
        if (workload_.items[item].is_in_doubt && fits_alone_[index] == Verdict::kHopeless) continue;
        fits_alone_[index] = Verdict::kHopeless;
        refusals_[index] = {item, counts_};
      }
      if (fits_alone_[index] == Verdict::kHopeless) KeepOnly(index, 0);
    }
  }

  // Keeps `groups` of the set, and moves the rest to the next alternative that is not hopeless.
  void KeepOnly(int group_set, int64_t groups) {
    const int64_t others = std::exchange(selection_.groups[group_set], groups) - groups;
    while (workload_.group_sets[group_set].has_fallback) {
      if (fits_alone_[++group_set] == Verdict::kHopeless) continue;
      selection_.groups[group_set] += others;
      return;
    }
  }

  // The least complete first.
  std::vector<ShortGroupSet> ShortGroupSets(const Packing& packing,
                                            const Selection& selection) const {
    std::vector<ShortGroupSet> group_sets;
    for (int index = static_cast<int>(workload_.group_sets.size()) - 1; index >= 0; --index) {
      const PlacementGroupSet& group_set = workload_.group_sets[index];
      ShortGroupSet worst{1, index};
      for (int item = group_set.first_item; item < group_set.end_item; ++item) {
        if (packing.left[item] == 0) continue;
        const int64_t units = workload_.items[item].count * selection.groups[index];
        const double share =
            1 - static_cast<double>(packing.left[item]) / static_cast<double>(units);
        if (share < worst.share) worst = {share, index, item};
      }
      if (worst.share < 1) group_sets.push_back(worst);
    }
    std::ranges::stable_sort(group_sets, {}, &ShortGroupSet::share);
    return group_sets;
  }

  // Refuses the group sets of which not even one group fits when no other work competes.
  bool RefuseHopeless(const std::vector<ShortGroupSet>& group_sets) {
    bool refused = false;
    for (const ShortGroupSet& entry : group_sets) {
      if (fits_alone_[entry.group_set] != Verdict::kUntried || effort_.Exhausted()) continue;
      Selection alone{std::vector<int64_t>(workload_.group_sets.size()), false};
      alone.groups[entry.group_set] = 1;
      const Packing packing = PackSelection(alone);
      const std::vector<ShortGroupSet> failed = ShortGroupSets(packing, alone);
      fits_alone_[entry.group_set] = failed.empty() ? Verdict::kFits : Verdict::kHopeless;
      if (failed.empty()) continue;
      refusals_[entry.group_set] = {failed.front().item, packing.counts};
      KeepOnly(entry.group_set, 0);
      refused = true;
    }
    return refused;
  }

  // At first cuts only the less complete half, since the freed room may complete the other sets.
  void Cut(std::vector<ShortGroupSet>& group_sets, const Packing& packing, int round) {
    if (round < kCarefulRounds && !effort_.Exhausted())
      group_sets.resize((group_sets.size() + 1) / 2);
    const double margin = 0.05 * std::max(round - kCarefulRounds, 0);
    for (const auto& [share, group_set, item] : group_sets) {
      const int64_t groups = selection_.groups[group_set];
      const auto whole =
          static_cast<int64_t>((share - margin) * static_cast<double>(groups) + 1e-9);
      refusals_[group_set] = {item, packing.counts};
      KeepOnly(group_set, std::clamp<int64_t>(whole, 0, groups - 1));
    }
  }

  // Adds refused groups back one at a time, since the cuts may have gone too far.
  void Readmit(Packing& packing) {
    int tries = kMaxReadmissions;
    for (int group_set = 0; group_set < std::ssize(workload_.group_sets); ++group_set) {
      if (fits_alone_[group_set] != Verdict::kFits) continue;
      const size_t first = group_set - workload_.group_sets[group_set].alternative;
      while (GroupsLeftOut(workload_, selection_.groups, first) > 0) {
        if (tries-- <= 0 || effort_.Exhausted()) return;
        Selection larger = selection_;
        ++larger.groups[group_set];
        Packing trial = PackSelection(larger);
        if (!ShortGroupSets(trial, larger).empty()) break;
        selection_ = std::move(larger);
        packing = std::move(trial);
      }
    }
  }

  const ClusterState& cluster_;
  const Workload& workload_;
  const PendingCounts& counts_;
  Effort& effort_;
  Selection selection_;
  // By group set.
  std::vector<Refusal> refusals_;
  std::vector<Verdict> fits_alone_;
};

}  // namespace

Admission Admit(const ClusterState& cluster, const Workload& workload, const PendingCounts& counts,
                Effort& effort) {
  return Admitter(cluster, workload, counts, effort).Run();
}

int64_t GroupsLeftOut(const Workload& workload, const std::vector<int64_t>& groups,
                      size_t group_set) {
  int64_t left = std::ssize(workload.group_sets[group_set].members) - groups[group_set];
  while (workload.group_sets[group_set].has_fallback) left -= groups[++group_set];
  return left;
}

}  // namespace autoscaler::planner
