#include "planner/cutting_stock/purchase.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <queue>
#include <utility>

#include "planner/cutting_stock/relaxation.h"
#include "planner/cutting_stock/repacking.h"

namespace autoscaler::planner {
namespace {

// Search stops within this share of the relaxation's cost, unless the fleet is small.
constexpr double kCloseEnough = 0.004;
constexpr int64_t kSmallFleet = 8;
// A dive ends after this many steps,
constexpr int64_t kDivingSteps = 2'000'000;
// or after this many while work is left over that the relaxation serves.
constexpr int64_t kRescueSteps = 30'000'000;
constexpr int64_t kMaxReserve = 4;

// Buys the replica with the most value for its cost until nothing more can be served.
void CompleteGreedily(Solution& solution, const std::vector<double>& values,
                      const std::vector<double>& costs, Effort& effort) {
  Knapsack knapsack(effort);
  // An offer's yield only falls as goods run out, so a stale one is an upper bound.
  std::priority_queue<std::pair<double, int>> yields;
  for (int offer = 0; offer < std::ssize(costs); ++offer) {
    yields.emplace(std::numeric_limits<double>::infinity(), offer);
  }
  while (!yields.empty() && solution.UnitsWanted() > 0) {
    const int offer = yields.top().second;
    yields.pop();
    if (solution.Available(offer) == 0) continue;
    const SearchDepth depth = effort.Exhausted() ? SearchDepth::kOneRun : SearchDepth::kFewRuns;
    Pattern pattern = solution.BestPattern(offer, values, depth, knapsack);
    if (pattern.contents.empty()) continue;
    const double yield = Worth(pattern.contents, values) / costs[offer];
    if (yields.empty() || yield >= yields.top().first) {
      const int64_t copies = solution.Copies(pattern);
      solution.Add(std::move(pattern), copies);
    }
    yields.emplace(yield, offer);
  }
}

// The solution, finished greedily by the values and costs of the relaxation.
Solution Completed(Solution solution, const Relaxation& relaxation, Effort& effort) {
  std::vector<double> values = relaxation.dual_prices;
  for (size_t good = 0; good < values.size(); ++good) {
    // A good with a dual price of zero needs some value, or the greedy fill would skip it.
    values[good] = std::max(values[good], 0.0) + 0.02 * solution.market().goods[good].value;
  }
  CompleteGreedily(solution, values, relaxation.costs, effort);
  return solution;
}

// Buys the integer part of each pattern's copies in the relaxation. False if nothing was bought.
bool BuyWholeCopies(Solution& solution, const Relaxation& relaxation) {
  const size_t before = solution.orders().size();
  for (size_t i = 0; i < relaxation.patterns.size(); ++i) {
    const auto whole = static_cast<int64_t>(relaxation.copies[i] + 1e-6);
    const int64_t copies = whole > 0 ? std::min(whole, solution.Copies(relaxation.patterns[i])) : 0;
    if (copies > 0) solution.Add(relaxation.patterns[i], copies);
  }
  return solution.orders().size() > before;
}

bool BuyLargestFraction(Solution& solution, const Relaxation& relaxation) {
  const auto largest = std::ranges::max_element(relaxation.copies);
  if (largest == relaxation.copies.end() || *largest <= 0) return false;
  solution.Add(relaxation.patterns[largest - relaxation.copies.begin()], 1);
  return true;
}

bool IsCloseEnough(const Solution& solution, const Relaxation& root) {
  int64_t replicas = 0;
  for (const Order& order : solution.orders()) replicas += order.copies;
  const double tolerance = replicas <= kSmallFleet ? 1e-7 : kCloseEnough;
  return solution.Objective() - root.objective <= tolerance * solution.cost();
}

// Whether the relaxation serves every unit that the solution still wants.
bool ServesAll(const Solution& solution, const Relaxation& relaxation) {
  auto left = static_cast<double>(solution.UnitsWanted());
  for (size_t i = 0; i < relaxation.patterns.size(); ++i) {
    for (const Portion& portion : relaxation.patterns[i].contents) {
      left -= relaxation.copies[i] * static_cast<double>(portion.count);
    }
  }
  return left < 0.01;
}

// Rounds the relaxation a few replicas at a time, solving it again for the rest, and keeps the
// best of the solutions that a greedy finish makes on the way.
Solution Dive(const Market& market, const Relaxation& root, Effort& effort) {
  const int64_t start = effort.spent();
  Solution fixed(market);
  const bool all_might_fit = ServesAll(fixed, root);
  std::optional<Solution> best;
  Relaxation rest;
  for (const Relaxation* current = &root;; current = &rest) {
    const bool bought = BuyWholeCopies(fixed, *current);
    Solution candidate = Completed(fixed, *current, effort);
    if (!best || candidate.Objective() < best->Objective()) best = std::move(candidate);
    const int64_t steps = all_might_fit && best->UnitsWanted() > 0 ? kRescueSteps : kDivingSteps;
    if (IsCloseEnough(*best, root) || effort.spent() - start > steps) break;
    if (!bought && !BuyLargestFraction(fixed, *current)) break;
    rest = Relax(fixed, current->patterns, effort);
    if (rest.objective >= best->Objective() - 1e-9) break;
  }
  return *std::move(best);
}

// Where the limit on new replicas binds, the relaxation uses all of them, and rounding can leave
// work with no replica. So this dives with a few replicas held back, which then take that work.
void DiveWithReserve(const Relaxation& root, Solution& best, Effort& effort) {
  Market smaller = best.market();
  for (int64_t reserve = 1; reserve <= kMaxReserve; reserve *= 2) {
    smaller.max_new = best.market().max_new - reserve;
    if (best.UnitsWanted() == 0 || smaller.max_new <= 0 || effort.Exhausted()) return;
    const Relaxation relaxation = Relax(Solution(smaller), root.patterns, effort);
    const Solution bulk = Dive(smaller, relaxation, effort);
    Solution solution(best.market());
    for (const Order& order : bulk.orders()) solution.Add(order.pattern, order.copies);
    solution = Completed(solution, Relax(solution, {}, effort), effort);
    Repack(solution, root, effort);
    if (solution.Objective() < best.Objective()) best = std::move(solution);
    if (!ServesAll(Solution(smaller), relaxation)) return;
  }
}

// A greedy purchase without the relaxation, with `worth` as the value of a good.
Solution PurchaseGreedily(const Market& market, double Good::* worth, Effort& effort) {
  std::vector<double> values;
  std::vector<double> costs;
  values.reserve(market.goods.size());
  costs.reserve(market.offers.size());
  for (const Good& good : market.goods) values.push_back(good.*worth);
  for (const Offer& offer : market.offers) costs.push_back(offer.cost);
  Solution solution(market);
  CompleteGreedily(solution, values, costs, effort);
  return solution;
}

}  // namespace

std::vector<Order> Purchase(const Market& market, Effort& effort) {
  if (effort.Exhausted() || (market.goods.size() == 1 && market.offers.size() == 1)) {
    return PurchaseGreedily(market, &Good::value, effort).orders();
  }
  const Solution empty(market);
  const Relaxation root = Relax(empty, {}, effort);
  Solution solution = Dive(market, root, effort);
  // With hundreds of goods, a relaxation that was cut short may still use single-good patterns. A
  // greedy purchase by value then packs better, and one by penalty leaves less unserved.
  for (const auto worth : {&Good::value, &Good::penalty}) {
    if (!root.was_cut_short || (worth == &Good::penalty && solution.UnitsWanted() == 0)) break;
    Solution greedy = PurchaseGreedily(market, worth, effort);
    if (greedy.Objective() < solution.Objective()) solution = std::move(greedy);
  }
  if (!IsCloseEnough(solution, root)) Repack(solution, root, effort);
  if (solution.new_left() == 0 && ServesAll(empty, root)) DiveWithReserve(root, solution, effort);
  return solution.orders();
}

}  // namespace autoscaler::planner
