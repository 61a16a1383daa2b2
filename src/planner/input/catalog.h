#pragma once

#include <string>
#include <vector>

#include "autoscaler/planner.h"

namespace autoscaler::planner {

// What the planner makes of a node type.
struct TypeInfo {
  const NodeType* config = nullptr;
  // Zero where it is unknown.
  double price = 0;
  // What the planner minimises: the price, or a weight by resources where there is none, plus a
  // little for each replica. Above zero, and scaled so that the largest is about one.
  double cost = 0;
  bool has_accelerator = false;
  // Why it is in back-off; null if it is not.
  const std::string* back_off = nullptr;
  // There is a budget, which cannot count it.
  bool lacks_price_for_budget = false;

  // Whether none may be launched now, however much room the limits leave.
  bool IsUnavailable() const { return back_off != nullptr || lacks_price_for_budget; }
};

// In the order of Policy::node_types.
using Catalog = std::vector<TypeInfo>;

Catalog MakeCatalog(const Policy& policy, const Fleet& fleet);

// The labels that a new node of the type will have: the file's, over those that Ray adds itself.
// `sibling` is a live node of the type, or null.
Labels ExpectedLabels(const NodeType& type, const RayNode* sibling);

}  // namespace autoscaler::planner
