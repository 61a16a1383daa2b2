#include "launcher/login.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "launcher/shell_site.h"
#include "model/queued.h"
#include "model/status_macros.h"
#include "node_setup/head_files.h"
#include "support/clock.h"

namespace autoscaler::launcher {

absl::StatusOr<node_setup::Access> AccessTo(const Cluster& cluster) {
  if (cluster.Shell() != nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat("the nodes of provider ", cluster.config.provider_type,
                     " are not reached over SSH, and see this machine's shared files already"));
  }
  if (!cluster.provider->Describe().needs_bootstrap) {
    return absl::InvalidArgumentError(
        absl::StrCat("the nodes of provider ", cluster.config.provider_type,
                     " are not reached over SSH; give Ray the address that `up` prints instead"));
  }
  node_setup::Access access = {cluster.config.resolved, cluster.StateDir()};
  if (!access.config["auth"].Has("ssh_private_key") && !access.OnHead()) {
    ASSIGN_OR_RETURN(const Preparation prepared,
                     cluster.provider->Prepare(access.config, /*dry_run=*/true, CallDeadline()));
    access.config.Set("auth", prepared.config["auth"]);
  }
  return access;
}

absl::StatusOr<Instance> RunningHead(const Cluster& cluster) {
  ASSIGN_OR_RETURN(Instance head, cluster.Head());
  if (head.running && !head.hosts.empty()) return head;
  return absl::UnavailableError(
      absl::StrCat("the head ", head.id, " is ",
                   head.queued ? DescribeWait(*head.queued, ClockSteps()) : "still starting"));
}

absl::StatusOr<node_setup::RemoteHost> OpenHead(const Cluster& cluster) {
  ASSIGN_OR_RETURN(const Instance head, RunningHead(cluster));
  ASSIGN_OR_RETURN(const node_setup::Access access, AccessTo(cluster));
  return access.Open(head, 0, {});
}

absl::StatusOr<int> RunOnHead(const Cluster& cluster, const std::string& command,
                              const std::vector<std::string>& arguments, bool asks) {
  std::vector<std::string> words = {"--cluster-name=" + cluster.config.cluster_name};
  words.insert(words.end(), arguments.begin(), arguments.end());
  if (cluster.Shell() != nullptr) {
    ASSIGN_OR_RETURN(const Instance node, RunningHead(cluster));
    return RunInNodeShell(cluster, node,
                          {.script = OwnCommandLine(cluster, command, words), .reads_input = asks});
  }
  ASSIGN_OR_RETURN(node_setup::RemoteHost head, OpenHead(cluster));
  // With a terminal, Ctrl-C reaches the command. Without one, its output is fit for a pipe.
  const bool terminal = isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
  std::vector<std::string> ssh_options;
  if (!terminal && !asks) ssh_options.emplace_back("-n");
  ASSIGN_OR_RETURN(
      const ProcessResult result,
      head.Exec(node_setup::HeadCommand(command, words), node_setup::Place::kRay,
                terminal ? node_setup::Shell::kLoginWithTerminal : node_setup::Shell::kLogin,
                {.inherit_terminal = true}, ssh_options));
  if (result.exit_code != node_setup::kSshFailed) return result.exit_code;
  return absl::UnavailableError("cannot reach the head at " + head.connection().address());
}

}  // namespace autoscaler::launcher
