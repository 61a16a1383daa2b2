#pragma once

#include <map>
#include <optional>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "autoscaler/planner.h"

namespace autoscaler::consolidation {

// The new nodes for some units of work.
struct Purchase {
  // One for each node.
  std::vector<OfferingKey> nodes;
  // By unit: an index into `nodes`.
  std::vector<size_t> node_of_unit;
  double cost = 0;
};

// What new nodes would cost, in the planner's terms, which stand in for prices that are unknown.
// It remembers its answers, because a search asks the same again and again.
class Market {
 public:
  // Call it before each search. Shape ids and purchases from before are invalid afterwards.
  // `terms` has no replicas: only what is unavailable, and the surcharges.
  void Open(const Policy& policy, const Fleet& terms);

  const Policy& policy() const { return policy_; }
  // Zero for an offering that the policy lacks. A family's spot pools of one size all cost as much
  // as the cheapest, so that no move undoes their spread.
  double CostOf(const OfferingKey& offering) const {
    return costs_.contains(offering) ? costs_.at(offering) : 0;
  }
  int IdOf(const Shape& shape);
  // What a unit costs where it shares the node that suits it best with its like.
  double ShareOf(int shape_id) const { return shares_[shape_id]; }
  // Takes the sorted shape id of each unit. Unset if no available offering holds one of them.
  const std::optional<Purchase>& Buy(const std::vector<int>& units);

 private:
  Policy policy_;
  Fleet fleet_;
  std::map<OfferingKey, double> costs_;
  // The lowest cost of a worker of each size.
  std::map<Resources, double> cost_by_size_;
  std::map<Shape, int> ids_;
  std::vector<Shape> shapes_;
  std::vector<double> shares_;
  absl::node_hash_map<std::vector<int>, std::optional<Purchase>> purchases_;
};

}  // namespace autoscaler::consolidation
