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
//   setting PID/cmdline --NAME   the same for an option that is written with "="; a flag gives its
//   name
std::string WithProcessFunctions(absl::string_view script);

// Runs such a script where Ray runs. It gives nothing if that is a container that is not running.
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

// The same, and then removes the container.
absl::Status StopRayAndContainer(const RemoteHost& machine);

// Like StopRay, for these raylets and GCSs alone, and so without `ray stop`, which ends every Ray.
// The ids are those of the place where Ray runs.
absl::Status StopRayProcesses(const RemoteHost& machine, const std::vector<int>& pids);

}  // namespace autoscaler::node_setup
