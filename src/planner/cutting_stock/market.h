#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "planner/cutting_stock/knapsack.h"
#include "planner/cutting_stock/room.h"

// Buying a fleet, as a cutting-stock problem: goods are cut from offers by patterns. Nothing here
// knows of Ray.
namespace autoscaler::planner {

inline constexpr double kNoBudget = std::numeric_limits<double>::infinity();

// A kind of work that is wanted.
struct Good {
  const Needs* needs = nullptr;
  int64_t count = 0;
  // A first guess at what a unit costs to hold.
  double value = 0;
  // For each unit left over. Far above the cost of any offer.
  double penalty = 0;
};

// What a good may do on the replicas of an offer.
enum class Role : uint8_t {
  kBarred,
  // May use room that is bought for a lead item.
  kFiller,
  // May have a replica bought.
  kLead,
};

// A kind of replica that can be had.
struct Offer {
  const Room* first_host = nullptr;
  const Room* other_hosts = nullptr;
  int hosts = 1;
  // By good.
  std::vector<Role> roles;
  // Above zero, and at most about one.
  double cost = 0;
  // How many can be had.
  int64_t limit = 0;
  // It has yet to be launched, so it counts toward the market's limits, with this price.
  bool is_new = false;
  double price = 0;
  // An index into Market::shared_limits, if it counts toward one.
  std::optional<int> shared_limit;
};

struct Market {
  std::vector<Good> goods;
  std::vector<Offer> offers;
  // Limits on all the new offers together: on their number, and on their price.
  int64_t max_new = kUnbounded;
  double budget = kNoBudget;
  // Limits on the number of replicas of several offers together.
  std::vector<int64_t> shared_limits;
};

// What one replica holds. The items are indexes of goods.
struct Pattern {
  int offer = 0;
  Contents contents;
  // Only for several hosts: what each has room for, which together is at least `contents`.
  std::vector<Contents> layout;
};

struct Order {
  Pattern pattern;
  int64_t copies = 0;
};

// Deals the contents out to the hosts of a replica. Later hosts may get nothing.
std::vector<Contents> LoadsByHost(const Pattern& pattern, int hosts);

// How many times the budget pays the price.
int64_t Affordable(double budget, double price);

// `values` is by good.
double Worth(const Contents& contents, const std::vector<double>& values);

// Some orders, and what they leave of the market.
class Solution {
 public:
  explicit Solution(const Market& market);

  const Market& market() const { return *market_; }
  const std::vector<Order>& orders() const { return orders_; }
  // By good.
  const std::vector<int64_t>& wanted() const { return wanted_; }
  int64_t offer_left(int offer) const { return offer_left_[offer]; }
  const std::vector<int64_t>& shared_left() const { return shared_left_; }
  int64_t new_left() const { return new_left_; }
  double budget_left() const { return budget_left_; }
  double cost() const { return cost_; }

  int64_t UnitsWanted() const;
  // The cost, and the penalties for what is still wanted.
  double Objective() const;
  // How many more the limits allow.
  int64_t Available(int offer) const;
  // How many copies are both allowed and wanted.
  int64_t Copies(const Pattern& pattern) const;
  // Cuts the pattern down to what is wanted. False if that leaves no reason to buy it.
  bool Trim(Pattern& pattern) const;
  // The most valuable pattern that it finds for the offer; its contents may be empty.
  Pattern BestPattern(int offer, const std::vector<double>& values, SearchDepth depth,
                      Knapsack& knapsack) const;

  void Add(Pattern pattern, int64_t copies);
  // Takes back one copy.
  void Return(size_t order);

 private:
  void Book(const Pattern& pattern, int64_t copies);

  const Market* market_;
  std::vector<Order> orders_;
  std::vector<int64_t> wanted_;
  std::vector<int64_t> offer_left_;
  std::vector<int64_t> shared_left_;
  int64_t new_left_;
  double budget_left_;
  double cost_ = 0;
};

}  // namespace autoscaler::planner
