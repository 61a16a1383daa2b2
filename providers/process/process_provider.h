#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "config/provider_descriptor.h"

namespace autoscaler::process {

// Every host is a real `ray start` on this machine, with a loopback address of its own.
absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context);

config::ProviderDescriptor Descriptor();

}  // namespace autoscaler::process
