#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "node_setup/setup.h"

// Sets up the head, so that Ray and the daemon run as the cluster file says.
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
  // See catalog/looked_up_prices.h. Prices from an earlier `up` fill in for missing ones.
  Value looked_up_prices;
};

// For SharedHosts: fails if `up` would stop someone else's Ray or take over another cluster's head.
// Without `starts_ray`, a running Ray may be adopted if it names no other cluster.
absl::Status CheckHeadIsOurs(const HeadJob& job, const Instance& head, const RemoteHost& machine,
                             bool starts_ray);

// The steps that SetUpHead would take, one phrase each. `head` is null if there is none yet.
absl::StatusOr<std::vector<std::string>> PlanHead(const HeadJob& job, const Instance* head);

// Skips the steps that are already done. Starts Ray if it is not running, and restarts it if
// StartedHash has changed. A running daemon is stopped only after the setup commands succeed.
absl::Status SetUpHead(const HeadJob& job, const Instance& head);

}  // namespace autoscaler::node_setup
