#pragma once

#include <optional>
#include <vector>

#include "autoscaler/value.h"
#include "config/problems.h"
#include "config/tables/keys.h"

namespace autoscaler::config {

// `value` in the form that `key` calls for, or nothing if it is null or refused. A number written
// where text belongs becomes that text, and a list left blank becomes an empty one.
std::optional<Value> CheckShape(const Value& value, const Key& key, const KeyPath& path,
                                Problems& problems);

// Applies CheckShape to each entry of a map that may hold only `keys`.
Value CheckSection(const Value& section, const std::vector<Key>& keys, const KeyPath& path,
                   Problems& problems);

}  // namespace autoscaler::config
