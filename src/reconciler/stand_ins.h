#pragma once

#include <optional>

#include "reconciler/state.h"

namespace autoscaler::reconciler {

// For an idle node of a family that only a minimum or `request_resources` keeps: a much cheaper
// offering of its type that would serve those as well. `floor` has its part of the latter, or is
// null.
std::optional<OfferingRef> CheaperStandIn(const State& state, const Node& node,
                                          const Placement* floor);

}  // namespace autoscaler::reconciler
