#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "config/provider_descriptor.h"

namespace autoscaler::ray_bridge {

// The Python NodeProvider that the config names, hosted by a plugin in the Python that runs Ray:
// $AUTOSCALER_PYTHON, else the one beside `ray` on PATH, else `python3`.
absl::StatusOr<std::unique_ptr<Provider>> MakeRayBridge(const ProviderContext& context);

std::vector<config::ProviderDescriptor> Descriptors();

}  // namespace autoscaler::ray_bridge
