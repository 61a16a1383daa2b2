#include "providers/process/process_provider.h"

namespace autoscaler::process {

config::ProviderDescriptor Descriptor() {
  using enum config::KeyKind;
  return {.type = "process",
          .alias = "fake_multinode",
          .make = MakeProvider,
          .keys =
              {
                  {"dashboard", kBool, "Start Ray's dashboard on the head"},
                  {"kill_workers", kBool, "Kill the processes of a worker that is terminated"},
              },
          .sets_up_hosts = false};
}

}  // namespace autoscaler::process
