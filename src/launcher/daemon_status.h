#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "launcher/cluster_file.h"
#include "status/status.h"

namespace autoscaler::launcher {

// Runs a command that reads the daemon's files where those are: through `here`, which takes the
// cluster's name, or as `command` with `flags` on a remote head.
absl::StatusOr<int> RunBesideDaemon(
    const ClusterFile& arguments, const std::string& command, const std::vector<std::string>& flags,
    const std::function<absl::StatusOr<int>(const std::string&)>& here);

// NotFound, saying how to start one.
absl::Status NoDaemonError(absl::string_view cluster_name);
// NotFound, saying how to run the command beside the daemon, if the provider keeps that elsewhere.
absl::Status CheckDaemonIsInReach(const config::ClusterConfig& config, absl::string_view command);

// The status file as it is, without waiting for one.
status::Status LastStatusOrEmpty(absl::string_view cluster_name);

// What the daemon on this machine last reported, with `daemon.running` and `daemon.pid` as they
// are now. NoDaemonError if none has run since the cluster was last taken down.
absl::StatusOr<status::Status> ReadDaemonStatus(absl::string_view cluster_name);

}  // namespace autoscaler::launcher
