#include "providers/sandbox/sandbox_provider.h"

namespace autoscaler::sandbox {

config::ProviderDescriptor Descriptor() {
  using enum config::KeyKind;
  return {.type = "sandbox",
          .make = MakeProvider,
          .keys = {{"boot_seconds", kNumber, "How long a simulated machine takes to start Ray"},
                   {"catalog", kString,
                    "The path of a table of instance types, with sizes and prices"}},
          .is_default = true,
          .sets_up_hosts = false,
          .lists_offerings = true};
}

}  // namespace autoscaler::sandbox
