#pragma once

#include <memory>

#include "autoscaler/provider.h"
#include "config/provider_descriptor.h"

namespace autoscaler::sandbox {

// Simulated machines, which live in a process of their own that also stands in for Ray's GCS. The
// first launch starts that process, and it ends with its last machine.
absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context);

config::ProviderDescriptor Descriptor();

}  // namespace autoscaler::sandbox
