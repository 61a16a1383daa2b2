#include "planner/sizing/admission.h"

#include <algorithm>
#include <utility>

#include "planner/sizing/spare_accelerators.h"

namespace autoscaler::planner {
namespace {

// After this many rounds of cutting, the cuts grow so that the search ends soon.
constexpr int kCarefulRounds = 6;
constexpr int kMaxReadmissions = 12;

// A gang that a packing did not complete.
struct ShortGang {
  // The share of its worst item that was placed.
  double share = 0;
  int gang = 0;
  int item = 0;
};

// Packs all groups together, and turns some away until the rest come out whole.
class Admitter {
 public:
  Admitter(const Census& census, const Workload& workload, const Pool& pool, Effort& effort)
      : census_(census),
        workload_(workload),
        pool_(pool),
        effort_(effort),
        selection_{std::vector<int64_t>(workload.gangs.size())},
        refusals_(workload.gangs.size()),
        fits_alone_(workload.gangs.size(), Verdict::kUntried) {}

  Admission Run() && {
    SelectPlaceable();
    Packing packing = PackSelection(selection_);
    for (int round = 0;; ++round) {
      std::vector<ShortGang> gangs = ShortGangs(packing, selection_);
      if (gangs.empty()) break;
      const bool had_advantage = std::exchange(selection_.groups_first, true);
      if (!RefuseHopeless(gangs) && had_advantage) Cut(gangs, packing, round);
      packing = PackSelection(selection_);
    }
    Readmit(packing);
    return {std::move(packing), std::move(selection_.groups), std::move(refusals_)};
  }

 private:
  enum class Verdict : uint8_t { kUntried, kFits, kHopeless };

  Packing PackSelection(const Selection& selection) {
    return PackSparingAccelerators(census_, workload_, selection, pool_, effort_);
  }

  void SelectPlaceable() {
    for (int index = 0; index < std::ssize(workload_.gangs); ++index) {
      const Gang& gang = workload_.gangs[index];
      if (gang.alternative == 0) selection_.groups[index] = std::ssize(gang.members);
      for (int item = gang.first_item; item < gang.end_item; ++item) {
        if (workload_.items[item].is_placeable) continue;
        // A bundle that no type could hold settles the matter, whatever a probe would show.
        if (workload_.items[item].is_in_doubt && fits_alone_[index] == Verdict::kHopeless) continue;
        fits_alone_[index] = Verdict::kHopeless;
        refusals_[index] = {item, pool_};
      }
      if (fits_alone_[index] == Verdict::kHopeless) KeepOnly(index, 0);
    }
  }

  // The others move on to the next alternative that has a chance.
  void KeepOnly(int gang, int64_t groups) {
    const int64_t others = std::exchange(selection_.groups[gang], groups) - groups;
    while (workload_.gangs[gang].has_fallback) {
      if (fits_alone_[++gang] == Verdict::kHopeless) continue;
      selection_.groups[gang] += others;
      return;
    }
  }

  // The least complete first.
  std::vector<ShortGang> ShortGangs(const Packing& packing, const Selection& selection) const {
    std::vector<ShortGang> gangs;
    for (int index = static_cast<int>(workload_.gangs.size()) - 1; index >= 0; --index) {
      const Gang& gang = workload_.gangs[index];
      ShortGang worst{1, index};
      for (int item = gang.first_item; item < gang.end_item; ++item) {
        if (packing.left[item] == 0) continue;
        const int64_t units = workload_.items[item].count * selection.groups[index];
        const double share =
            1 - static_cast<double>(packing.left[item]) / static_cast<double>(units);
        if (share < worst.share) worst = {share, index, item};
      }
      if (worst.share < 1) gangs.push_back(worst);
    }
    std::ranges::stable_sort(gangs, {}, &ShortGang::share);
    return gangs;
  }

  // Turns away gangs of which not even one group fits with the cluster to itself.
  bool RefuseHopeless(const std::vector<ShortGang>& gangs) {
    bool refused = false;
    for (const ShortGang& entry : gangs) {
      if (fits_alone_[entry.gang] != Verdict::kUntried || effort_.Exhausted()) continue;
      Selection alone{std::vector<int64_t>(workload_.gangs.size()), false};
      alone.groups[entry.gang] = 1;
      const Packing packing = PackSelection(alone);
      const std::vector<ShortGang> failed = ShortGangs(packing, alone);
      fits_alone_[entry.gang] = failed.empty() ? Verdict::kFits : Verdict::kHopeless;
      if (failed.empty()) continue;
      refusals_[entry.gang] = {failed.front().item, packing.pool};
      KeepOnly(entry.gang, 0);
      refused = true;
    }
    return refused;
  }

  // Cuts only the worse half at first, since the room that frees may complete the others.
  void Cut(std::vector<ShortGang>& gangs, const Packing& packing, int round) {
    if (round < kCarefulRounds && !effort_.Exhausted()) gangs.resize((gangs.size() + 1) / 2);
    const double margin = 0.05 * std::max(round - kCarefulRounds, 0);
    for (const auto& [share, gang, item] : gangs) {
      const int64_t groups = selection_.groups[gang];
      const auto whole =
          static_cast<int64_t>((share - margin) * static_cast<double>(groups) + 1e-9);
      refusals_[gang] = {item, packing.pool};
      KeepOnly(gang, std::clamp<int64_t>(whole, 0, groups - 1));
    }
  }

  // The cuts may have gone too far.
  void Readmit(Packing& packing) {
    int tries = kMaxReadmissions;
    for (int gang = 0; gang < std::ssize(workload_.gangs); ++gang) {
      if (fits_alone_[gang] != Verdict::kFits) continue;
      const size_t first = gang - workload_.gangs[gang].alternative;
      while (GroupsLeftOut(workload_, selection_.groups, first) > 0) {
        if (tries-- <= 0 || effort_.Exhausted()) return;
        Selection larger = selection_;
        ++larger.groups[gang];
        Packing trial = PackSelection(larger);
        if (!ShortGangs(trial, larger).empty()) break;
        selection_ = std::move(larger);
        packing = std::move(trial);
      }
    }
  }

  const Census& census_;
  const Workload& workload_;
  const Pool& pool_;
  Effort& effort_;
  Selection selection_;
  // By gang.
  std::vector<Refusal> refusals_;
  std::vector<Verdict> fits_alone_;
};

}  // namespace

Admission Admit(const Census& census, const Workload& workload, const Pool& pool, Effort& effort) {
  return Admitter(census, workload, pool, effort).Run();
}

int64_t GroupsLeftOut(const Workload& workload, const std::vector<int64_t>& groups, size_t gang) {
  int64_t left = std::ssize(workload.gangs[gang].members) - groups[gang];
  while (workload.gangs[gang].has_fallback) left -= groups[++gang];
  return left;
}

}  // namespace autoscaler::planner
