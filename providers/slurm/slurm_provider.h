#pragma once

#include <memory>

#include "autoscaler/provider.h"
#include "config/provider_descriptor.h"

namespace autoscaler::slurm {

// Each node is a batch job of this user's, whose comment holds its tags.
absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context);

config::ProviderDescriptor Descriptor();

}  // namespace autoscaler::slurm
