#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "config/provider_descriptor.h"

namespace autoscaler::aws {

// EC2 instances in one region. Creating the provider makes no call to AWS.
absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context);

config::ProviderDescriptor Descriptor();

}  // namespace autoscaler::aws
