#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/launched_as.h"

namespace autoscaler::catalog {

// Maps nodes that were launched under an earlier config to the node types of a later one.

// The type with the same spec hash, whatever its name. If there are several, prefers a type that
// allows workers, and then the nearest price. Null if there is none.
const NodeType* FindTypeLike(const Policy& policy, const LaunchedAs& launched_as);

// From old names to new. A type is renamed if its name is gone or has another spec hash, and
// another name has newly taken that hash. A name may be both a key and a value, as in a swap.
std::map<std::string, std::string> FindRenames(
    const TypeSpecs& before, const std::map<std::string, int64_t>& maximums_before,
    const Policy& after);

// The fixed host (an offering with a limit of 1) with this id, in any type. Unset if there is none.
std::optional<OfferingRef> FindFixedHost(const Policy& policy, absl::string_view id);

}  // namespace autoscaler::catalog
