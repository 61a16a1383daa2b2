#pragma once

#include <cstddef>
#include <vector>

#include "absl/strings/string_view.h"
#include "config/problems.h"
#include "config/yaml/node.h"

namespace autoscaler::config {

// The documents that are not empty, or none after an error.
std::vector<YamlNodePtr> ParseYamlTrees(absl::string_view text, size_t max_bytes,
                                        Problems& problems);

}  // namespace autoscaler::config
