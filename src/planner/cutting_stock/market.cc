#include "planner/cutting_stock/market.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace autoscaler::planner {

std::vector<Contents> LoadsByHost(const Pattern& pattern, int hosts) {
  std::vector<Contents> loads(hosts);
  if (pattern.layout.empty()) loads.front() = pattern.contents;
  for (auto [good, left] : pattern.contents) {
    for (size_t host = 0; host < pattern.layout.size() && left > 0; ++host) {
      const int64_t share = std::min(left, CountOf(pattern.layout[host], good));
      if (share > 0) loads[host].push_back({good, share});
      left -= share;
    }
  }
  return loads;
}

int64_t Affordable(double budget, double price) {
  if (price <= 0) return kUnbounded;
  // Prices are decimal, so a sum that is exactly the budget may come out just above it.
  const double times = (budget + 1e-7) / price;
  return static_cast<int64_t>(std::clamp(times, 0.0, static_cast<double>(kUnbounded)));
}

double Worth(const Contents& contents, const std::vector<double>& values) {
  double worth = 0;
  for (const auto& [item, count] : contents) worth += values[item] * static_cast<double>(count);
  return worth;
}

Solution::Solution(const Market& market)
    : market_(&market),
      shared_left_(market.shared_limits),
      new_left_(market.max_new),
      budget_left_(market.budget) {
  wanted_.reserve(market.goods.size());
  offer_left_.reserve(market.offers.size());
  for (const Good& good : market.goods) wanted_.push_back(good.count);
  for (const Offer& offer : market.offers) offer_left_.push_back(offer.limit);
}

int64_t Solution::UnitsWanted() const {
  int64_t units = 0;
  for (const int64_t count : wanted_) units = std::min(units + count, kUnbounded);
  return units;
}

double Solution::Objective() const {
  double objective = cost_;
  for (size_t good = 0; good < wanted_.size(); ++good) {
    objective += market_->goods[good].penalty * static_cast<double>(wanted_[good]);
  }
  return objective;
}

int64_t Solution::Available(int offer) const {
  const Offer& terms = market_->offers[offer];
  if (!terms.is_new) return offer_left_[offer];
  const int64_t shared = terms.shared_limit ? shared_left_[*terms.shared_limit] : kUnbounded;
  return std::min({offer_left_[offer], shared, new_left_, Affordable(budget_left_, terms.price)});
}

int64_t Solution::Copies(const Pattern& pattern) const {
  int64_t copies = Available(pattern.offer);
  for (const auto& [good, count] : pattern.contents) {
    copies = std::min(copies, wanted_[good] / count);
  }
  return copies;
}

bool Solution::Trim(Pattern& pattern) const {
  for (auto& [good, count] : pattern.contents) count = std::min(count, wanted_[good]);
  std::erase_if(pattern.contents, [](const Portion& portion) { return portion.count == 0; });
  const std::vector<Role>& roles = market_->offers[pattern.offer].roles;
  return Available(pattern.offer) > 0 &&
         std::ranges::any_of(pattern.contents, [&](const Portion& portion) {
           return roles[portion.item] == Role::kLead;
         });
}

Pattern Solution::BestPattern(int offer, const std::vector<double>& values, SearchDepth depth,
                              Knapsack& knapsack) const {
  const Offer& terms = market_->offers[offer];
  std::vector<Choice> choices;
  choices.reserve(wanted_.size());
  for (int good = 0; good < std::ssize(wanted_); ++good) {
    if (wanted_[good] == 0 || terms.roles[good] == Role::kBarred) continue;
    choices.push_back({good, market_->goods[good].needs, values[good], wanted_[good],
                       terms.roles[good] == Role::kLead});
  }
  Pattern pattern{offer, knapsack.Fill(*terms.first_host, choices, depth)};
  if (terms.hosts == 1 || pattern.contents.empty()) return pattern;

  pattern.layout.push_back(pattern.contents);
  for (Choice& choice : choices) choice.is_lead = choice.value > 0;
  while (std::ssize(pattern.layout) < terms.hosts) {
    bool can_repeat = pattern.layout.size() > 1;
    for (const auto& [good, count] : pattern.layout.back()) {
      auto& choice = *std::ranges::lower_bound(choices, good, {}, &Choice::item);
      choice.count -= count;
      can_repeat &= choice.count >= count;
    }
    Contents next = can_repeat ? pattern.layout.back()
                               : knapsack.Fill(*terms.other_hosts, choices, SearchDepth::kOneRun);
    if (next.empty()) break;
    for (const auto& [good, count] : next) AddPortion(pattern.contents, good, count);
    pattern.layout.push_back(std::move(next));
  }
  return pattern;
}

void Solution::Add(Pattern pattern, int64_t copies) {
  Book(pattern, copies);
  orders_.push_back({std::move(pattern), copies});
}

void Solution::Return(size_t order) {
  Book(orders_[order].pattern, -1);
  if (--orders_[order].copies == 0) orders_.erase(orders_.begin() + static_cast<ptrdiff_t>(order));
}

void Solution::Book(const Pattern& pattern, int64_t copies) {
  const Offer& terms = market_->offers[pattern.offer];
  for (const auto& [good, count] : pattern.contents) wanted_[good] -= count * copies;
  offer_left_[pattern.offer] -= copies;
  cost_ += terms.cost * static_cast<double>(copies);
  if (!terms.is_new) return;
  if (terms.shared_limit) shared_left_[*terms.shared_limit] -= copies;
  new_left_ -= copies;
  budget_left_ -= terms.price * static_cast<double>(copies);
}

}  // namespace autoscaler::planner
