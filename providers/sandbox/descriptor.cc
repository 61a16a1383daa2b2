#include "providers/sandbox/sandbox_provider.h"

namespace autoscaler::sandbox {

config::ProviderDescriptor Descriptor() {
  using enum config::KeyKind;
  return {.type = "sandbox",
          .make = MakeProvider,
          .keys = {{"boot_seconds", kNumber, "How long a simulated machine takes to start Ray"}},
          .is_default = true,
          .sets_up_hosts = false};
}

}  // namespace autoscaler::sandbox
