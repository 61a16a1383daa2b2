#pragma once

#include <optional>
#include <vector>

#include "planner/input/workload.h"

namespace autoscaler::planner {

// Looks up raylets for a workload's items. There may be as many such items as raylets.
class LiveNodes {
 public:
  LiveNodes(const Snapshot& snapshot, const Workload& workload)
      : snapshot_(snapshot), workload_(workload) {}

  // The first that could hold the item once it is empty, or null.
  const RayNode* FirstFor(const Item& item);
  bool HasHeadStarted();

 private:
  // In the snapshot's order.
  using Nodes = std::vector<const RayNode*>;

  void BuildIndex();
  bool CouldHold(const RayNode& node, const Item& item) const;

  const Snapshot& snapshot_;
  const Workload& workload_;
  std::optional<bool> has_head_started_;
  // These are built on first use, since most plans ask for none.
  Nodes all_;
  std::vector<Nodes> by_dimension_;
  std::vector<Nodes> by_selector_;
  bool is_indexed_ = false;
};

}  // namespace autoscaler::planner
