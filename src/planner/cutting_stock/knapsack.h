#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "planner/cutting_stock/effort.h"
#include "planner/cutting_stock/room.h"

namespace autoscaler::planner {

// Work that a host may take.
struct Choice {
  int item = 0;
  const Needs* needs = nullptr;
  double value = 0;
  int64_t count = 0;
  // The host is filled only if it gets a unit of some lead item, however little that is worth.
  bool is_lead = true;
};

// How many greedy runs to make, each from another lead item. kSearch adds branch and bound.
enum class SearchDepth : uint8_t { kOneRun, kFewRuns, kManyRuns, kSearch };

// Fills one host with the most valuable work it can find. An object only holds scratch space.
class Knapsack {
 public:
  static constexpr size_t kStepsPerChoice = 8;

  explicit Knapsack(Effort& effort) : effort_(effort) {}

  // Empty if no lead item fits.
  Contents Fill(const Room& room, const std::vector<Choice>& choices, SearchDepth depth);

 private:
  void Weigh(const Room& room);
  double Density(const Choice& choice) const;
  void Run(const Room& room, size_t first);
  void Add(Choice& choice);
  void Record(const Choice* last);

  Effort& effort_;
  std::vector<Choice> fitting_;
  std::vector<int> dimensions_;
  // By dimension: 1 / (ticks left + 1).
  std::vector<double> scarcity_;
  std::vector<std::pair<double, size_t>> leads_;

  // The current run.
  Room room_;
  std::vector<Choice> open_;
  std::vector<Portion> taken_;
  double value_ = 0;

  std::vector<Portion> best_;
  double best_value_ = 0;
};

}  // namespace autoscaler::planner
