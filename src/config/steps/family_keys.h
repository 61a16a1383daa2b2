#pragma once

#include <array>
#include <optional>

#include "autoscaler/policy.h"
#include "autoscaler/value.h"
#include "config/problems.h"
#include "config/provider_descriptor.h"

namespace autoscaler::config {

// A node type with any of these keys is a family.
inline constexpr std::array kFamilyKeys = {"instance_types", "markets",        "min_cpus",
                                           "max_cpus",       "min_memory_gib", "max_memory_gib",
                                           "min_gpus",       "max_gpus",       "gpu_models"};

// `entry` is one of `available_node_types`. Unset if it is no family.
std::optional<Family> ReadFamily(const Value& entry);

void CheckFamilies(const Value& config, const ProviderDescriptor& provider, Problems& problems);

}  // namespace autoscaler::config
