#include "planner/cutting_stock/load_search.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "planner/cutting_stock/load_bound.h"

namespace autoscaler::planner {
namespace {

constexpr int kChecksPerSearch = 2500;
constexpr int kStepsPerCheck = 10;

class LoadSearcher {
 public:
  LoadSearcher(const Room& room, const std::vector<Choice>& choices, Contents load, Effort& effort)
      : room_(room),
        effort_(effort),
        bound_(BoundLoads(room, choices, effort)),
        kept_(choices.size()),
        rooms_(choices.size() + 1),
        best_(std::move(load)) {
    // Large units first, so that small ones can fill the gaps.
    std::ranges::stable_sort(bound_.choices, std::greater(), &RatedChoice::value);
    for (const Choice& choice : choices) {
      best_value_ += choice.value * static_cast<double>(CountOf(best_, choice.item));
    }
  }

  Contents Run() && {
    for (const int64_t released : {0, 1, 3}) SearchAround(bound_.rounded, released);
    for (const int64_t released : {1, 3}) SearchAround(best_, released);
    Search(Keep({}, 0));
    return std::move(best_);
  }

 private:
  // The load in `taken_`.
  struct Partial {
    double value = 0;
    // An upper bound on the value of any load that extends this one.
    double ceiling = 0;
    bool has_lead = false;
  };

  void SearchAround(const Contents& load, int64_t released) {
    const Partial kept = Keep(load, released);
    // With no units kept, this would only repeat the final search from an empty host.
    if (!taken_.empty()) Search(kept);
  }

  // Starts over with all but `released` units of each item of the load.
  Partial Keep(const Contents& load, int64_t released) {
    rooms_[0] = room_;
    taken_.clear();
    Partial partial{.ceiling = bound_.ceiling};
    for (size_t i = 0; i < bound_.choices.size(); ++i) {
      const RatedChoice& choice = bound_.choices[i];
      kept_[i] = std::max<int64_t>(CountOf(load, choice.item) - released, 0);
      if (kept_[i] > 0) kept_[i] = std::min(kept_[i], rooms_[0].Capacity(*choice.needs));
      if (kept_[i] == 0) continue;
      rooms_[0].Take(*choice.needs, kept_[i]);
      taken_.push_back({choice.item, kept_[i]});
      partial.value += choice.value * static_cast<double>(kept_[i]);
      partial.ceiling += std::min(choice.profit, 0.0) * static_cast<double>(kept_[i]);
      partial.has_lead |= choice.is_lead;
    }
    return partial;
  }

  void Search(const Partial& start) {
    checks_ = 0;
    Branch(0, 0, start);
    effort_.Spend(checks_ * kStepsPerCheck);
  }

  // Tries every count of the choices from `from` on.
  void Branch(size_t from, size_t depth, Partial partial) {
    if (partial.has_lead && partial.value > best_value_ + 1e-12) {
      best_value_ = partial.value;
      best_.clear();
      for (const auto& [item, count] : taken_) AddPortion(best_, item, count);
    }
    const Room& room = rooms_[depth];
    for (size_t i = from; i < bound_.choices.size() && Beats(partial.ceiling) && MayCheck(); ++i) {
      const RatedChoice& choice = bound_.choices[i];
      // From here on the ceiling is that of a load with no more of this choice.
      partial.ceiling -=
          std::max(choice.profit, 0.0) * static_cast<double>(choice.count - kept_[i]);
      if (choice.profit < 0 && !Beats(partial.ceiling + choice.profit)) continue;
      for (int64_t count = Addable(i, room); count > 0 && MayCheck(); --count) {
        const auto units = static_cast<double>(count);
        const Partial more{.value = partial.value + choice.value * units,
                           .ceiling = partial.ceiling + choice.profit * units,
                           .has_lead = partial.has_lead || choice.is_lead};
        if (!Beats(more.ceiling)) continue;
        rooms_[depth + 1] = room;
        rooms_[depth + 1].Take(*choice.needs, count);
        taken_.push_back({choice.item, count});
        Branch(i + 1, depth + 1, more);
        taken_.pop_back();
      }
    }
  }

  int64_t Addable(size_t i, const Room& room) const {
    const Choice& choice = bound_.choices[i];
    if (choice.value <= 0 || !room.Fits(*choice.needs)) return 0;
    return std::min(choice.count - kept_[i], room.Capacity(*choice.needs));
  }

  bool Beats(double ceiling) const { return ceiling > best_value_ * (1 + 1e-9); }
  bool MayCheck() { return checks_++ < kChecksPerSearch; }

  const Room& room_;
  Effort& effort_;
  LoadBound bound_;
  // By choice.
  std::vector<int64_t> kept_;
  // By depth.
  std::vector<Room> rooms_;
  std::vector<Portion> taken_;
  Contents best_;
  double best_value_ = 0;
  int checks_ = 0;
};

}  // namespace

Contents SearchLoads(const Room& room, const std::vector<Choice>& choices, Contents load,
                     Effort& effort) {
  return LoadSearcher(room, choices, std::move(load), effort).Run();
}

}  // namespace autoscaler::planner
