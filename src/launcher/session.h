#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "launcher/cluster.h"
#include "node_setup/remote_host.h"

namespace autoscaler::launcher {

// The node of a session, and the way to it.
struct SessionNode {
  // Unset if the node is reached through the provider's NodeShell, by the two fields below.
  std::optional<node_setup::RemoteHost> ssh;
  Cluster cluster;
  Instance instance;
};

// What `exec`, `attach` and `submit` share: running a command on the head with the
// user's terminal.
class Session {
 public:
  ClusterFile file;
  std::vector<std::string> ports;
  bool start = false;
  bool screen = false;
  bool tmux = false;
  bool stop = false;
  bool disable_usage_stats = false;

  // Checks the flags, and finds the head or else the node at `node_ip`. With --start it first runs
  // `up`: always if `update` is set, and otherwise only if there is no head that is ready.
  absl::StatusOr<SessionNode> Open(bool update, const std::string& node_ip = "");

  // Gives the command's exit status. Without a command it only forwards ports, until interrupted.
  absl::StatusOr<int> Run(SessionNode& node, const std::string& command,
                          node_setup::Place place) const;

  // The same, but heeding --screen, --tmux and --stop. `screen_options` is shell text.
  absl::StatusOr<int> RunJob(SessionNode& node, const std::string& command, node_setup::Place place,
                             const std::string& screen_options = "") const;

 private:
  // Runs another of our commands on this cluster, without questions and with its output on stderr.
  absl::Status RunOwn(std::vector<std::string> words) const;
};

}  // namespace autoscaler::launcher
