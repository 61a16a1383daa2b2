#include "consolidation/ideal.h"

#include <utility>

#include "planner/cheapest_fleet.h"

namespace autoscaler::consolidation {

std::optional<double> IdealPrice(Policy policy, Demand work, const RayNode* head) {
  policy.max_price_per_hour.reset();
  for (NodeType& type : policy.node_types) type.priority = 0;
  Snapshot snapshot{.demand = std::move(work)};
  if (head != nullptr) snapshot.nodes.emplace_back(*head).available = head->total;
  const planner::CheapestFleet fleet = planner::FindCheapestFleet(policy, snapshot, {});
  if (!fleet.holds_all || fleet.unpriced > 0) return std::nullopt;
  return fleet.price_per_hour;
}

}  // namespace autoscaler::consolidation
