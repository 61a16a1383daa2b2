#include "providers/slurm/job_options.h"
#include "providers/slurm/slurm_provider.h"

namespace autoscaler::slurm {

config::ProviderDescriptor Descriptor() {
  using enum config::KeyKind;
  return {.type = "slurm",
          .make = MakeProvider,
          .keys =
              {
                  {.name = "head",
                   .kind = kString,
                   .summary = "Where the head and the daemon run",
                   .choices = {"job", "login_node"}},
                  {"dashboard", kBool, "Start Ray's dashboard on the head"},
                  {.name = "poll_interval_s",
                   .kind = kNumber,
                   .summary = "The time between two calls of squeue while nothing changes",
                   .minimum = 1,
                   .maximum = 300},
                  {.name = "queue_patience_s",
                   .kind = kNumber,
                   .summary = "How long a job is queued before other node types are tried",
                   .minimum = 1},
              },
          .sets_up_hosts = false,
          .runs_setup_commands = true,
          .fills_in_resources = config::ForAnyMachine,
          .check_node_config = CheckJobOptions,
          .settle_node_types = SettleNodeTypes};
}

}  // namespace autoscaler::slurm
