#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "status/status.h"
#include "support/cluster_paths.h"

// How a command gets the status from a live daemon's memory, whatever the state of the disk.
namespace autoscaler::daemon {

// Unavailable if no daemon listens or it has no status yet. DeadlineExceeded if it stays silent.
absl::StatusOr<status::Status> AskDaemonForStatus(const ClusterPaths& paths);

bool IsStatusRequest(const std::string& body);

}  // namespace autoscaler::daemon
