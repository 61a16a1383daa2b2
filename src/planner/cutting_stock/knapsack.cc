#include "planner/cutting_stock/knapsack.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "planner/cutting_stock/load_search.h"

namespace autoscaler::planner {

Contents Knapsack::Fill(const Room& room, const std::vector<Choice>& choices, SearchDepth depth) {
  fitting_.clear();
  for (const int dimension : dimensions_) scarcity_[dimension] = 0;
  dimensions_.clear();
  for (const Choice& choice : choices) {
    if (choice.count <= 0 || !room.Fits(*choice.needs)) continue;
    fitting_.push_back(choice);
    for (const Need& need : *choice.needs) {
      if (need.dimension >= std::ssize(scarcity_)) scarcity_.resize(need.dimension + 1);
      if (need.is_quota || scarcity_[need.dimension] != 0) continue;
      scarcity_[need.dimension] = 1;
      dimensions_.push_back(need.dimension);
    }
  }
  effort_.Spend(kStepsPerChoice * choices.size());

  Weigh(room);
  leads_.clear();
  for (size_t i = 0; i < fitting_.size(); ++i) {
    if (fitting_[i].is_lead) leads_.emplace_back(-Density(fitting_[i]), i);
  }
  constexpr std::array kRunsByDepth = {1, 4, 12, 12};
  const int runs =
      std::min(kRunsByDepth[static_cast<size_t>(depth)], static_cast<int>(leads_.size()));
  std::ranges::partial_sort(leads_, leads_.begin() + runs);

  best_.clear();
  best_value_ = std::numeric_limits<double>::lowest();
  for (int run = 0; run < runs; ++run) Run(room, leads_[run].second);
  Contents contents;
  contents.reserve(best_.size());
  for (const Portion& portion : best_) AddPortion(contents, portion.item, portion.count);
  if (depth != SearchDepth::kSearch || contents.empty() || fitting_.size() == 1) return contents;
  return SearchLoads(room, fitting_, std::move(contents), effort_);
}

// Sets `scarcity_` for what is left of the room.
void Knapsack::Weigh(const Room& room) {
  for (const int dimension : dimensions_) {
    scarcity_[dimension] = 1 / static_cast<double>(room.Left(dimension) + 1);
  }
}

// Value per share of the remaining room that a unit takes. A resource weighs more as it runs out,
// which steers the choice toward work that uses up all resources together.
double Knapsack::Density(const Choice& choice) const {
  double share = 1e-12;
  for (const Need& need : *choice.needs) {
    share += static_cast<double>(need.ticks) * scarcity_[need.dimension];
  }
  return choice.value / share;
}

// One greedy fill, which begins with the choice `first` and goes on with the densest.
void Knapsack::Run(const Room& room, size_t first) {
  room_ = room;
  open_ = fitting_;
  taken_.clear();
  value_ = 0;
  Choice* densest = &open_[first];
  while (densest != nullptr) {
    Add(*densest);
    Weigh(room_);
    effort_.Spend(40 + 8 * open_.size());
    densest = nullptr;
    const Choice* dearest = nullptr;
    double best_density = 0;
    size_t kept = 0;
    for (const Choice& choice : open_) {
      if (choice.count == 0 || choice.value <= 0 || !room_.Fits(*choice.needs)) continue;
      Choice& slot = open_[kept++] = choice;
      if (const double density = Density(slot); density > best_density) {
        best_density = density;
        densest = &slot;
      }
      if (dearest == nullptr || slot.value > dearest->value) dearest = &slot;
    }
    open_.resize(kept);
    // Near the end, one large unit can be worth more than the dense ones that would follow.
    Record(dearest);
  }
}

// Takes half of the units that fit, so that later steps can still correct the mix.
void Knapsack::Add(Choice& choice) {
  const int64_t capacity = room_.Capacity(*choice.needs);
  const int64_t step = open_.size() == 1 ? capacity : std::max<int64_t>(capacity / 2, 1);
  const int64_t count = choice.value > 0 ? std::min(step, choice.count) : 1;
  room_.Take(*choice.needs, count);
  choice.count -= count;
  value_ += choice.value * static_cast<double>(count);
  taken_.push_back({choice.item, count});
}

// Keeps the load so far, with one unit of `last` unless that is null, if it is the best yet.
void Knapsack::Record(const Choice* last) {
  const double value = value_ + (last == nullptr ? 0 : last->value);
  if (value < best_value_) return;
  best_value_ = value;
  best_ = taken_;
  if (last != nullptr) best_.push_back({last->item, 1});
}

}  // namespace autoscaler::planner
