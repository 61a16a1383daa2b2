#include "planner/cutting_stock/relaxation.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "planner/cutting_stock/simplex.h"

namespace autoscaler::planner {
namespace {

constexpr int64_t kRelaxationSteps = 80'000'000;
// The part of kRelaxationSteps that branch-and-bound searches for patterns may take.
constexpr int64_t kPatternSearchSteps = 2'500'000;
// The search for patterns ends when none is worth this share more than it costs.
constexpr double kWorthwhileGain = 0.002;
// The dual price of a binding limit dwarfs any offer's cost. With up to this many goods, a
// pattern's gain is still measured against the offer's cost alone.
constexpr size_t kFewGoods = 8;

// The rows of the linear program. A limit that cannot bind has none.
struct RowLayout {
  explicit RowLayout(const Solution& solution) {
    const Market& market = solution.market();
    for (size_t good = 0; good < market.goods.size(); ++good) {
      rows.push_back({static_cast<double>(solution.wanted()[good]), market.goods[good].penalty});
    }
    const int64_t units = solution.UnitsWanted();
    for (int offer = 0; offer < std::ssize(market.offers); ++offer) {
      const int64_t left = solution.offer_left(offer);
      of_offer.push_back(AddIf(left > 0 && left < units, static_cast<double>(left)));
    }
    for (const int64_t left : solution.shared_left()) {
      of_shared.push_back(AddIf(left < units, static_cast<double>(left)));
    }
    of_new = AddIf(solution.new_left() < units, static_cast<double>(solution.new_left()));
    of_budget = AddIf(market.budget != kNoBudget, std::max(solution.budget_left(), 0.0));
  }

  std::optional<size_t> AddIf(bool binds, double bound) {
    if (!binds) return std::nullopt;
    rows.push_back({bound, 0});
    return rows.size() - 1;
  }

  // The goods come first.
  std::vector<Simplex::Row> rows;
  std::vector<std::optional<size_t>> of_offer;
  std::vector<std::optional<size_t>> of_shared;
  std::optional<size_t> of_new;
  std::optional<size_t> of_budget;
};

class ColumnGenerator {
 public:
  ColumnGenerator(const Solution& solution, Effort& effort)
      : solution_(solution),
        market_(solution.market()),
        effort_(effort),
        knapsack_(effort),
        layout_(solution),
        simplex_(layout_.rows),
        rounds_to_skip_(market_.offers.size()) {}

  Relaxation Run(std::vector<Pattern> known) && {
    const int64_t until = effort_.spent() + kRelaxationSteps;
    for (Pattern& pattern : known) {
      if (solution_.Trim(pattern)) Add(std::move(pattern));
    }
    AddUniformPatterns();
    Solve(until);
    while (effort_.spent() < until) {
      const bool gained = AddBetterPatterns(SearchDepth::kOneRun) ||
                          AddBetterPatterns(SearchDepth::kManyRuns) || SearchForPatterns();
      Solve(until);
      if (!gained) break;
    }
    result_.was_cut_short = effort_.spent() >= until;
    result_.copies = simplex_.ColumnValues();
    result_.objective = solution_.cost() + simplex_.Objective();
    return std::move(result_);
  }

 private:
  // Sets `entries_` to the coefficients of one replica of the offer in the limit rows.
  void ListLimits(int offer) {
    entries_.clear();
    if (layout_.of_offer[offer]) entries_.push_back({*layout_.of_offer[offer], 1});
    if (!market_.offers[offer].is_new) return;
    const std::optional<int> shared = market_.offers[offer].shared_limit;
    if (shared && layout_.of_shared[*shared]) entries_.push_back({*layout_.of_shared[*shared], 1});
    if (layout_.of_new) entries_.push_back({*layout_.of_new, 1});
    if (layout_.of_budget) entries_.push_back({*layout_.of_budget, market_.offers[offer].price});
  }

  void Add(Pattern pattern) {
    ListLimits(pattern.offer);
    for (const auto& [good, count] : pattern.contents) {
      entries_.push_back({static_cast<size_t>(good), static_cast<double>(count)});
    }
    simplex_.AddColumn(market_.offers[pattern.offer].cost, entries_);
    result_.patterns.push_back(std::move(pattern));
  }

  // For each good, the new replica that holds it alone most cheaply.
  void AddUniformPatterns() {
    for (int good = 0; good < std::ssize(market_.goods); ++good) {
      Pattern best;
      double best_yield = 0;
      for (int offer = 0; offer < std::ssize(market_.offers); ++offer) {
        const Offer& terms = market_.offers[offer];
        if (terms.roles[good] != Role::kLead || !terms.is_new || terms.hosts > 1) continue;
        const int64_t count = std::min(terms.first_host->Capacity(*market_.goods[good].needs),
                                       solution_.wanted()[good]);
        const double yield = static_cast<double>(count) / terms.cost;
        if (yield <= best_yield || solution_.Available(offer) == 0) continue;
        best_yield = yield;
        best = {offer, {{good, count}}};
      }
      effort_.Spend(20 * market_.offers.size());
      if (best_yield > 0) Add(std::move(best));
    }
  }

  void Solve(int64_t until) {
    simplex_.Optimize(effort_, until);
    const std::vector<double>& duals = simplex_.duals();
    result_.dual_prices.assign(duals.begin(), duals.begin() + std::ssize(market_.goods));
    result_.costs.clear();
    for (int offer = 0; offer < std::ssize(market_.offers); ++offer) {
      double cost = market_.offers[offer].cost;
      ListLimits(offer);
      for (const auto& [row, share] : entries_) cost -= std::min(duals[row], 0.0) * share;
      result_.costs.push_back(cost);
    }
  }

  bool SearchForPatterns() {
    if (search_steps_ >= kPatternSearchSteps) return false;
    const int64_t before = effort_.spent();
    const bool gained = AddBetterPatterns(SearchDepth::kSearch);
    search_steps_ += effort_.spent() - before;
    return gained;
  }

  // Adds each offer's best pattern if it improves. Returns whether any gained enough to go on.
  bool AddBetterPatterns(SearchDepth depth) {
    bool gained = false;
    for (int offer = 0; offer < std::ssize(market_.offers); ++offer) {
      if (solution_.Available(offer) == 0 ||
          (depth == SearchDepth::kOneRun && rounds_to_skip_[offer]-- > 0))
        continue;
      Pattern pattern = solution_.BestPattern(offer, result_.dual_prices, depth, knapsack_);
      const double gain = Worth(pattern.contents, result_.dual_prices) / result_.costs[offer];
      // An offer whose best pattern is worth far less than it costs skips some kOneRun rounds.
      rounds_to_skip_[offer] = static_cast<int>(40 * (1 - std::clamp(gain, 0.5, 1.0)));
      const double share =
          market_.goods.size() <= kFewGoods ? market_.offers[offer].cost / result_.costs[offer] : 1;
      gained |= gain > 1 + std::max(kWorthwhileGain * share, 1e-7) && !IsKnown(pattern);
      if (gain > 1 + 1e-7) Add(std::move(pattern));
    }
    return gained;
  }

  // A known pattern can look better only through rounding, and would do so for ever.
  bool IsKnown(const Pattern& pattern) const {
    return std::ranges::any_of(result_.patterns, [&](const Pattern& known) {
      return known.offer == pattern.offer && known.contents == pattern.contents;
    });
  }

  const Solution& solution_;
  const Market& market_;
  Effort& effort_;
  Knapsack knapsack_;
  RowLayout layout_;
  Simplex simplex_;
  // By offer.
  std::vector<int> rounds_to_skip_;
  std::vector<Simplex::Entry> entries_;
  int64_t search_steps_ = 0;
  Relaxation result_;
};

}  // namespace

Relaxation Relax(const Solution& solution, std::vector<Pattern> known, Effort& effort) {
  return ColumnGenerator(solution, effort).Run(std::move(known));
}

}  // namespace autoscaler::planner
