#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "config/provider_descriptor.h"

namespace autoscaler::readonly {

// For a cluster started by hand: lists the machines that Ray's GCS knows, and changes nothing. The
// GCS is at `provider.gcs_address`, else at $RAY_ADDRESS, else on this machine.
absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context);

config::ProviderDescriptor Descriptor();

}  // namespace autoscaler::readonly
