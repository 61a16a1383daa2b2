#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "launcher/cluster.h"
#include "node_setup/access.h"

// Logging in to the machines of a cluster.
namespace autoscaler::launcher {

// The SSH settings, with the key that the provider chose if the file names none. InvalidArgument if
// the provider's nodes are not reached over SSH.
absl::StatusOr<node_setup::Access> AccessTo(const Cluster& cluster);

// Unavailable while the head is still starting.
absl::StatusOr<Instance> RunningHead(const Cluster& cluster);

absl::StatusOr<node_setup::RemoteHost> OpenHead(const Cluster& cluster);

// Runs `autoscaler COMMAND CONFIG ARGUMENTS...` on the head, with our terminal, and returns its
// exit status. Commands forward themselves this way unless Site::IsHere. Without a terminal, only a
// command that `asks` gets our input.
absl::StatusOr<int> RunOnHead(const Cluster& cluster, const std::string& command,
                              const std::vector<std::string>& arguments, bool asks = false);

}  // namespace autoscaler::launcher
