#include "reconciler/stand_ins.h"

#include "model/resource_kinds.h"
#include "planner/input/offerings.h"
#include "reconciler/eligibility.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// Of the node's price. Smaller differences come and go with spot prices.
constexpr double kDearestStandIn = 2.0 / 3;

bool HoldsShare(const State& state, const OfferingRef& offering, const Placement* floor) {
  if (floor == nullptr) return true;
  const Resources size = offering.HostResources();
  Resources share;
  for (const Holding& holding : floor->holds) {
    for (const Shape* shape : ShapesOf(state.snapshot.demand, holding.demand)) {
      AddTo(share, shape->resources, holding.count);
      if (!shape->selectors.empty() &&
          !Matches(shape->selectors.front(), planner::ExpectedLabels(offering, size, nullptr))) {
        return false;
      }
    }
  }
  return Covers(size, share);
}

}  // namespace

std::optional<OfferingRef> CheaperStandIn(const State& state, const Node& node,
                                          const Placement* floor) {
  const NodeType& type = *state.policy.FindType(node.record.node_type);
  const LaunchedAs& launched_as = node.record.launched_as;
  if (!type.family || !launched_as.price_per_hour) return std::nullopt;
  const Offering* own = FindOffering(type, launched_as.offering);
  double lowest = *launched_as.price_per_hour * kDearestStandIn;
  std::optional<OfferingRef> best;
  std::optional<bool> goes_first;
  for (const Offering& listed : type.offerings) {
    if (!listed.price_per_hour || listed.price_per_hour >= lowest) continue;
    // A dearer pool of the same size was chosen to spread the risk.
    if (own != nullptr && own->spot && listed.spot && own->resources == listed.resources) continue;
    const OfferingRef offering(type, &listed);
    if (offering.IsWithheld() || !HoldsShare(state, offering, floor) ||
        FindInScopes(state.fleet.unavailable_offerings, offering) != nullptr ||
        FindInScopes(state.avoided, offering) != nullptr) {
      continue;
    }
    const double* surcharge = FindInScopes(state.fleet.surcharges, offering);
    if (surcharge != nullptr && !goes_first) goes_first = IsAtLimit(state, node);
    // A node is not given up in advance for an offering that was lately refused.
    if (surcharge != nullptr && *goes_first) continue;
    const double price = *listed.price_per_hour * (1 + (surcharge ? *surcharge : 0));
    if (price >= lowest) continue;
    lowest = price;
    best = offering;
  }
  return best;
}

}  // namespace autoscaler::reconciler
