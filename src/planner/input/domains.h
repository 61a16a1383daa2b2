#pragma once

#include <optional>

#include "autoscaler/planner.h"

namespace autoscaler::planner {

// The snapshot with each group that must lie in one domain, such as a rack, confined to the domain
// in which it costs the least. Unset if there is no such group.
//
// A type that does not declare the domain's label may start its nodes in any domain. Those are
// counted on until they have joined and shown theirs.
std::optional<Snapshot> WithDomainsChosen(const Policy& policy, const Snapshot& snapshot,
                                          const Fleet& fleet);

}  // namespace autoscaler::planner
