#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "node_setup/remote_host.h"

// The Ray processes that belong to the SSH user of a machine.
namespace autoscaler::node_setup {

// A bash script, with these functions defined for it:
//   pids raylet|ray|monitor      the ids of raylets, of raylets and GCSs, or of Ray's autoscalers
//   pids gcs|all                 the ids of every user's GCSs, or raylets and GCSs
//   is_alive PID                 fails once the process has ended, reaped or not
//   setting PID/environ NAME     the value of a variable; it fails if there is none
//   setting PID/cmdline --NAME   the same for --NAME=VALUE; a flag without a value gives its name
std::string WithProcessFunctions(absl::string_view script);

// Runs `script` with those functions at Place::kRay. Returns "" if the container is not running.
absl::StatusOr<std::string> AskAboutProcesses(const RemoteHost& machine, absl::string_view script);

struct RayProcesses {
  // Of any user, as the start commands may use sudo.
  bool gcs = false;
  // Ray's own autoscaler.
  bool monitor = false;
};

absl::StatusOr<RayProcesses> FindRayProcesses(const RemoteHost& machine);

// Ends Ray's own autoscaler and nothing else.
absl::Status StopRayMonitor(const RemoteHost& machine);

// Succeeds only if no raylet or GCS is left. The raylets get SIGTERM before any other process of
// their nodes: a raylet reports its node's death before its workers die, and only then is a
// preempted task's retry free. `ray stop` follows, if it is on the PATH. A process gets SIGKILL
// only if it outlives SIGTERM by ten seconds.
absl::Status StopRay(const RemoteHost& machine);

// StopRay, and then removes the container.
absl::Status StopRayAndContainer(const RemoteHost& machine);

// Like StopRay for these raylets and GCSs only. Skips `ray stop`, which would stop every Ray. If
// Ray runs in a container, `pids` are the container's.
absl::Status StopRayProcesses(const RemoteHost& machine, const std::vector<int>& pids);

}  // namespace autoscaler::node_setup
