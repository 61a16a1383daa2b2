#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "launcher/cluster_file.h"
#include "status/status.h"

namespace autoscaler::launcher {

// Runs a command on the machine that has the daemon's files: calls `here` with the config in force
// if that is this machine, and otherwise runs `command` with `flags` on the head; see RunOnHead.
absl::StatusOr<int> RunBesideDaemon(
    const ClusterFile& arguments, const std::string& command, const std::vector<std::string>& flags,
    const std::function<absl::StatusOr<int>(const config::ClusterConfig&)>& here,
    bool asks = false);

// A NotFound error that says how to start a daemon.
absl::Status NoDaemonError(absl::string_view cluster_name);
// NotFound, with instructions, if the provider runs the daemon out of reach, as in a sidecar.
absl::Status CheckDaemonIsInReach(const config::ClusterConfig& config, absl::string_view command);

// The status file as it is, without waiting for one.
status::Status LastStatusOrEmpty(const ClusterPaths& paths);

// What the daemon on this machine says now or, if it cannot be asked, last wrote, with
// `daemon.running` and `daemon.pid` as they are now. NoDaemonError if none has run since the
// cluster was last taken down.
absl::StatusOr<status::Status> ReadDaemonStatus(const config::ClusterConfig& config);

// The first status that `shows` accepts, so that a command ends once the daemon has acted on it.
// Unset if no daemon runs here, or it has given none such within some seconds.
std::optional<status::Status> AwaitDaemonStatus(
    const ClusterPaths& paths, const std::function<bool(const status::Status&)>& shows);

}  // namespace autoscaler::launcher
