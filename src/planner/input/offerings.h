#pragma once

#include <string>
#include <vector>

#include "autoscaler/planner.h"
#include "model/offering_ref.h"

namespace autoscaler::planner {

// The planner's view of an offering. Everything that the planner counts or buys is an offering;
// node types matter only for their maximums and minimums.
struct OfferingInfo : OfferingRef {
  OfferingInfo(OfferingRef offering, int of_type) : OfferingRef(offering), type_index(of_type) {}

  // An index into Policy::node_types.
  int type_index;
  // How many replicas it may have. If its type has several offerings, their sum is limited too.
  int64_t limit = 0;
  // Zero where it is unknown.
  double price = 0;
  // What the planner minimises: the price, or a weight by resources where there is none, plus a
  // little for each replica. Above zero, and scaled so that the largest is about one.
  double cost = 0;
  bool has_accelerator = false;
  // Why it is in backoff; null if it is not.
  const std::string* backoff = nullptr;
  // The policy has a budget and this offering has no price, so it cannot be launched.
  bool lacks_price_for_budget = false;

  // Whether launches are barred now, however much room the limits leave.
  bool IsUnavailable() const { return backoff != nullptr || lacks_price_for_budget; }
};

// In the order of Policy::node_types, so the offerings of a type are adjacent.
using Offerings = std::vector<OfferingInfo>;

Offerings ListOfferings(const Policy& policy, const Fleet& fleet);

// Sets every `cost`. Offerings with a limit of zero do not count toward the scale.
void SetCosts(Offerings& offerings, const Fleet& fleet);

// The labels that a new node of the offering will have, if it has `resources`: the file's, over
// those that Ray adds itself. `sibling` is a live node of the offering, or null.
Labels ExpectedLabels(const OfferingRef& offering, const Resources& resources,
                      const RayNode* sibling);

}  // namespace autoscaler::planner
