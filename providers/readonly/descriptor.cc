#include "providers/readonly/readonly_provider.h"

namespace autoscaler::readonly {

namespace {

constexpr absl::string_view kReadOnlyDefaults = R"yaml(
max_workers: 0
available_node_types: {ray.head.default: {}}
)yaml";

}  // namespace

config::ProviderDescriptor Descriptor() {
  return {.type = "readonly",
          .make = MakeProvider,
          .keys = {config::kGcsAddressKey},
          .defaults = kReadOnlyDefaults,
          .place_keys = {config::kGcsAddressKey.name},
          .sets_up_hosts = false,
          .autostop_fix = "Remove it, or start the cluster with the provider local"};
}

}  // namespace autoscaler::readonly
