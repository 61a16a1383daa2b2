#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "node_setup/setup.h"

// Taking a head to where Ray and the daemon run as the cluster file says.
namespace autoscaler::node_setup {

struct HeadJob {
  Access access;
  const Policy& policy;
  Provider& provider;
  // Ray's --no-restart and --restart-only.
  bool keep_ray = false;
  bool restart_only = false;
  bool usage_stats = false;
  Shell shell = Shell::kLoginWithTerminal;
  // Takes the commands and their output.
  LineSink echo;
  // See catalog/looked_up_prices.h. Those that the head has from an earlier `up` fill its gaps.
  Value looked_up_prices;
};

// Where other people may use the head's host too, fails if `up` would end their Ray, or take their
// cluster's head over. Without `starts_ray`, it may adopt a Ray that names no other cluster.
absl::Status CheckHeadIsOurs(const HeadJob& job, const Instance& head, const RemoteHost& machine,
                             bool starts_ray);

// What SetUpHead would do, one phrase each. It changes nothing. `head` is null if there is none
// yet.
absl::StatusOr<std::vector<std::string>> PlanHead(const HeadJob& job, const Instance* head);

// Does only what is needed. Ray is restarted if it does not run, or if what it or the workers are
// started with has changed. A daemon that runs goes on until the setup commands have succeeded.
absl::Status SetUpHead(const HeadJob& job, const Instance& head);

}  // namespace autoscaler::node_setup
