#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/launched_as.h"

namespace autoscaler::catalog {

// Where the nodes of an earlier config belong in a later one.

// The type that declares such a machine, whatever it is called; of several, the worker type that is
// nearest in price. Null if there is none.
const NodeType* FindTypeLike(const Policy& policy, const LaunchedAs& launched_as);

// From old names to new. A type is renamed if its name no longer stands for its spec, and another
// name newly does. A name may be on both sides.
std::map<std::string, std::string> FindRenames(
    const TypeSpecs& before, const std::map<std::string, int64_t>& maximums_before,
    const Policy& after);

// The offering that is this one particular machine, under whichever type. Unset if there is none.
std::optional<OfferingRef> FindFixedHost(const Policy& policy, absl::string_view id);

}  // namespace autoscaler::catalog
