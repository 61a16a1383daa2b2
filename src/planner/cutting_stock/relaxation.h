#pragma once

#include <vector>

#include "planner/cutting_stock/effort.h"
#include "planner/cutting_stock/market.h"

namespace autoscaler::planner {

// The cheapest way found to serve what a solution still wants, if replicas could be bought in
// fractions.
struct Relaxation {
  std::vector<Pattern> patterns;
  // By pattern.
  std::vector<double> copies;
  // The solution's own cost included.
  double objective = 0;
  // By good: what one more unit would cost.
  std::vector<double> dual_prices;
  // By offer: its cost, plus the dual prices of the limits that a replica uses up.
  std::vector<double> costs;
  // The steps ran out, so `objective` is no lower bound: whole replicas may cost less.
  bool was_cut_short = false;
};

// Column generation: a linear program over the patterns so far says what each good is worth, and
// the knapsack looks for patterns that are worth more than they cost. It starts from the `known`
// ones.
Relaxation Relax(const Solution& solution, std::vector<Pattern> known, Effort& effort);

}  // namespace autoscaler::planner
