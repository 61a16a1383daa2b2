#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/instance.h"
#include "launcher/cluster.h"
#include "status/status.h"

namespace autoscaler::launcher {

// Ray's flags of `up` that concern the head.
struct HeadOptions {
  // Leave a running Ray and daemon as they are.
  bool no_restart = false;
  // Restart, and skip the setup commands.
  bool restart_only = false;
  bool login_shells = true;
  bool redirect_command_output = false;
  bool disable_usage_stats = false;
  // Not a flag: the prices that `up` looked up, since the daemon's credentials may not allow that.
  Value looked_up_prices;
};

// Everything in the commands that depends on where the head, and so the daemon, is: on this
// machine, behind SSH, or behind the provider's NodeShell.
class Site {
 public:
  virtual ~Site() = default;

  // Whether the daemon's files and the GCS are within reach of this process.
  virtual bool IsHere() const = 0;

  // What StartHead would do, one phrase each: "start the daemon". None if all is as it should be.
  // `head` is null if it is yet to be launched. Changes nothing, and fails on what would make
  // StartHead fail, such as a missing local file.
  virtual absl::StatusOr<std::vector<std::string>> PlanHead(const Instance* head,
                                                            const HeadOptions& options) = 0;

  // `up` calls this just before it launches a head.
  virtual absl::Status BeforeHeadLaunch() { return absl::OkStatus(); }

  // Starts what is missing on a running head, until the GCS answers and the daemon runs.
  // Idempotent. On the head, `autoscaler start-daemon CONFIG [--restart]` starts the daemon.
  virtual absl::Status StartHead(const Instance& head, const HeadOptions& options) = 0;

  // What the daemon last reported.
  virtual absl::StatusOr<status::Status> ReadStatus() = 0;

  // Lets the daemon act at once on limits that end work. Call it after StartHead. On the head:
  // `autoscaler start-daemon CONFIG --confirm-edit`.
  virtual absl::Status ConfirmEdit() = 0;

  // Succeeds if there is no daemon, or no head. On the head: `autoscaler stop-daemon CONFIG`.
  virtual absl::Status StopDaemon() = 0;

  // Stops Ray on every host of a worker, and leaves the machine.
  virtual absl::Status StopRay(const Instance& worker) = 0;

  // `down` calls this once before it terminates `doomed`, to stop processes that would survive.
  // `everything` means that the whole cluster goes. After an error `down` goes on, and then fails.
  virtual absl::Status StopRayBeforeRemoval(const std::vector<Instance>& doomed,
                                            bool everything) = 0;
};

// The cluster must outlive it.
std::unique_ptr<Site> OpenSite(const Cluster& cluster);

// Whether only SSH leads to the daemon's files and the head's ports. A head behind a NodeShell
// shares this machine's state folder and network.
bool IsBehindSsh(const Cluster& cluster);

}  // namespace autoscaler::launcher
