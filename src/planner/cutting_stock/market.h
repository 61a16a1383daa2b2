#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "planner/cutting_stock/knapsack.h"
#include "planner/cutting_stock/room.h"

// Buying a fleet, as a cutting-stock problem: offers are the stock, goods are the items to cut, and
// a pattern is the goods on one replica. Nothing here knows of Ray.
namespace autoscaler::planner {

inline constexpr double kNoBudget = std::numeric_limits<double>::infinity();

// A kind of work that is wanted.
struct Good {
  const Needs* needs = nullptr;
  int64_t count = 0;
  // A first guess at what a unit costs to hold.
  double value = 0;
  // The cost of each unit left unserved. Far above the cost of any offer.
  double penalty = 0;
};

// What a good may do on the replicas of an offer.
enum class Role : uint8_t {
  kBarred,
  // May use room that is bought for a lead item.
  kFiller,
  // Justifies buying a replica.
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
  // The replicas must be launched, so they count toward the market's limits, each with `price`.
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
  // Only for multi-host replicas: the load that each host has room for. The sum covers `contents`.
  std::vector<Contents> layout;
};

struct Order {
  Pattern pattern;
  int64_t copies = 0;
};

// Splits the contents among the hosts of a replica. Later hosts may get nothing.
std::vector<Contents> LoadsByHost(const Pattern& pattern, int hosts);

// How many replicas at this price the budget pays for.
int64_t Affordable(double budget, double price);

// `values` is by good.
double Worth(const Contents& contents, const std::vector<double>& values);

// A set of orders, with the demand and the limits that remain after them.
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
  // How many more replicas of the offer the limits allow.
  int64_t Available(int offer) const;
  // How many copies are both allowed and wanted.
  int64_t Copies(const Pattern& pattern) const;
  // Cuts the pattern down to the units still wanted. False if it has no lead good left, or its
  // offer is used up.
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
