#pragma once

#include <string>
#include <vector>

#include "autoscaler/planner.h"
#include "model/offering_ref.h"

namespace autoscaler::planner {

// A spot offering over which launches may be spread.
struct SpotPool {
  OfferingRef offering;
  // Its price, with any surcharge.
  double weighted_price = 0;
  int64_t replicas = 0;
};

// The planner's view of an offering. Everything that the planner counts or buys is an offering;
// node types matter only for their maximums and minimums. In a family, it stands for all offerings
// that serve the demand alike, and is the cheapest of them.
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

  // The rest is for families. The ids of the replicas' offerings that this one stands for.
  std::vector<absl::string_view> ids_in_use;
  // The share by which `cost` is raised; see Fleet::surcharges.
  double surcharge = 0;
  // Empty unless launches of this offering are spread. The cheapest comes first.
  std::vector<SpotPool> pools;

  // It stands for a family's replicas whose offerings are not listed, or for the whole family while
  // none is.
  bool IsUnlisted() const { return type().family && id().empty(); }
  // Whether launches are barred now, however much room the limits leave.
  bool IsUnavailable() const {
    return backoff != nullptr || lacks_price_for_budget || IsUnlisted();
  }
};

// In the order of Policy::node_types, so the offerings of a type are adjacent.
using Offerings = std::vector<OfferingInfo>;

// Of a family, only the offerings that are in use or could be worth buying; see shortlist.h.
Offerings ListOfferings(const Policy& policy, const Demand& demand, const Fleet& fleet);
// Every offering, for its cost.
Offerings ListAllOfferings(const Policy& policy);

// Stands in for an unknown price. In CPUs, near the proportions of cloud prices.
double WeightOf(const OfferingRef& offering);

// Sets every `cost`. Offerings with a limit of zero do not count toward the scale.
void SetCosts(Offerings& offerings, const Fleet& fleet);

// The labels that a new node of the offering will have, if it has `resources`: the file's, over
// those that Ray adds itself. `sibling` is a live node of the offering, or null.
Labels ExpectedLabels(const OfferingRef& offering, const Resources& resources,
                      const RayNode* sibling);

}  // namespace autoscaler::planner
