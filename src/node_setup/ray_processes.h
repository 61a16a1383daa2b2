#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "node_setup/remote_host.h"

// The Ray processes that belong to the SSH user of a machine.
namespace autoscaler::node_setup {

// A bash script, with these functions defined for it:
//   pids ray|gcs|monitor         the ids of raylets and GCSs, of GCSs, or of Ray's own autoscalers
//   setting PID/environ NAME     the value of a variable; it fails if there is none
//   setting PID/cmdline --NAME   the same for an option that is written with "="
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

// Runs `ray stop`, and succeeds only if no raylet or GCS is left.
absl::Status StopRay(const RemoteHost& machine);

// The same, and then removes the container.
absl::Status StopRayAndContainer(const RemoteHost& machine);

}  // namespace autoscaler::node_setup
