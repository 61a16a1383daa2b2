#include "launcher/session.h"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "launcher/console.h"
#include "launcher/login.h"
#include "launcher/note_use.h"
#include "launcher/shell_site.h"
#include "model/status_macros.h"
#include "node_setup/concurrency.h"
#include "node_setup/head_files.h"
#include "support/own_executable.h"
#include "support/shell.h"

namespace autoscaler::launcher {
namespace {

absl::StatusOr<SessionNode> Reach(Cluster cluster, const Instance& instance, size_t host) {
  if (cluster.Shell() != nullptr) return SessionNode{std::nullopt, std::move(cluster), instance};
  ASSIGN_OR_RETURN(const node_setup::Access access, AccessTo(cluster));
  return SessionNode{access.Open(instance, host, {})};
}

absl::StatusOr<SessionNode> NodeAt(Cluster cluster, const std::string& ip) {
  ASSIGN_OR_RETURN(const std::vector<Instance> listing, cluster.List());
  for (const Instance& instance : listing) {
    for (size_t index = 0; index < instance.hosts.size(); ++index) {
      if (instance.id == ip || HasAddress(instance.hosts[index], ip)) {
        return Reach(std::move(cluster), instance, index);
      }
    }
  }
  return absl::NotFoundError(
      absl::StrCat("the cluster has no node at ", ip, "; `get-worker-ips` lists them"));
}

bool HasReadyHead(const Cluster& cluster) {
  const absl::StatusOr<Instance> head = RunningHead(cluster);
  return head.ok() && (cluster.Shell() != nullptr || head->Tag(tag::kNodeStatus) == tag::kUpToDate);
}

// ssh's options that make ports of the host appear here. Each is "PORT" or "LOCAL:REMOTE".
absl::StatusOr<std::vector<std::string>> ForwardingOptions(const std::vector<std::string>& ports) {
  std::vector<std::string> options;
  for (const std::string& port : ports) {
    const std::vector<std::string> ends = absl::StrSplit(port, absl::MaxSplits(':', 1));
    int here = 0;
    int there = 0;
    if (!absl::SimpleAtoi(ends.front(), &here) || !absl::SimpleAtoi(ends.back(), &there) ||
        std::min(here, there) < 1 || std::max(here, there) > 65535) {
      return absl::InvalidArgumentError(
          absl::StrCat("--port-forward takes PORT or LOCAL:REMOTE, from 1 to 65535, not ", port));
    }
    options.push_back(absl::StrCat("-L", here, ":localhost:", there));
  }
  // A shared connection would keep them open after the command.
  if (!options.empty()) options.emplace_back("-oControlPath=none");
  return options;
}

}  // namespace

absl::Status Session::RunOwn(std::vector<std::string> words) const {
  const std::string command = words.front();
  words.insert(words.begin(), OwnExecutable());
  if (file.overrides.cluster_name) {
    words.push_back("--cluster-name=" + *file.overrides.cluster_name);
  }
  words.insert(words.end(), {"--yes", "--", file.name.empty() ? file.path : file.name});
  ASSIGN_OR_RETURN(const ProcessResult result,
                   RunProcess({.argv = words,
                               .on_line = [](Stream, absl::string_view line) { PrintNote(line); },
                               .capture = false},
                              absl::InfiniteFuture()));
  return result.ok() ? absl::OkStatus()
                     : absl::AbortedError(absl::StrCat("`", command, "` failed"));
}

absl::StatusOr<SessionNode> Session::Open(bool update, const std::string& node_ip) {
  if (screen && tmux) return absl::InvalidArgumentError("--screen and --tmux exclude each other");
  RETURN_IF_ERROR(ForwardingOptions(ports).status());
  ASSIGN_OR_RETURN(Cluster cluster, Cluster::Open(file));
  if (cluster.Shell() == nullptr && !cluster.provider->Describe().needs_bootstrap) {
    return AccessTo(cluster).status();
  }
  if (cluster.Shell() != nullptr && !ports.empty()) {
    return absl::InvalidArgumentError(
        "--port-forward needs SSH; connect to the address that `get-head-ip` prints instead");
  }
  if (cluster.config.resolved["autostop_minutes"].AsDouble() > 0) NoteUse(cluster);
  if (!node_ip.empty()) return NodeAt(std::move(cluster), node_ip);
  if (start && (update || !HasReadyHead(cluster))) {
    std::vector<std::string> up = {"up"};
    if (disable_usage_stats) up.emplace_back("--disable-usage-stats");
    RETURN_IF_ERROR(RunOwn(up));
    // The provider may remember its listing from before.
    ASSIGN_OR_RETURN(cluster, Cluster::Open(file));
  }
  ASSIGN_OR_RETURN(const Instance head, RunningHead(cluster));
  return Reach(std::move(cluster), head, 0);
}

absl::StatusOr<int> Session::Run(SessionNode& node, const std::string& command,
                                 node_setup::Place place) const {
  if (!node.ssh) {
    // The daemon cannot see such a session, so it is told for as long as the session lasts.
    const std::jthread heartbeat([&](const std::stop_token& ended) {
      const bool has_autostop = node.cluster.config.resolved["autostop_minutes"].AsDouble() > 0;
      for (; has_autostop && !ended.stop_requested(); node_setup::Pause(absl::Seconds(2), ended)) {
        NoteUse(node.cluster);
      }
    });
    return RunInNodeShell(node.cluster, node.instance,
                          {.script = command, .is_users = true, .reads_input = true});
  }
  node_setup::RemoteHost& machine = *node.ssh;
  ASSIGN_OR_RETURN(std::vector<std::string> options, ForwardingOptions(ports));
  const ProcessSpec spec = {.inherit_terminal = true};
  absl::StatusOr<ProcessResult> result;
  if (command.empty() && !options.empty()) {
    PrintNote("Forwarding until Ctrl-C");
    options.emplace_back("-N");
    result = machine.connection().Run("", options, spec, {});
  } else {
    const bool terminal = isatty(STDIN_FILENO) != 0;
    result =
        machine.Exec(command, place,
                     terminal ? node_setup::Shell::kLoginWithTerminal : node_setup::Shell::kLogin,
                     spec, options);
  }
  RETURN_IF_ERROR(result.status());
  return result->exit_code;
}

absl::StatusOr<int> Session::RunJob(SessionNode& node, const std::string& command,
                                    node_setup::Place place,
                                    const std::string& screen_options) const {
  if (!screen && !tmux) {
    ASSIGN_OR_RETURN(const int status, Run(node, command, place));
    if (stop) RETURN_IF_ERROR(RunOwn({"down"}));
    return status;
  }
  if (stop && node.ssh && node.ssh->container() && place == node_setup::Place::kHost) {
    return absl::InvalidArgumentError(
        "with --screen or --tmux, --stop works only for a command that runs in the container");
  }
  // This process will be gone by then, so the head takes the cluster down itself.
  const std::string down =
      node.ssh ? node_setup::HeadCommand("down", {"--yes"})
               : OwnCommandLine(node.cluster, "down",
                                {"--yes", "--cluster-name=" + node.cluster.config.cluster_name});
  const std::string afterwards = stop ? down + "\n" : "";
  const std::string job =
      ShellQuote(absl::StrCat("(:; ", command, "\n)\n", afterwards, "exec bash"));
  const std::string detach = tmux ? "tmux new -d" : "screen -L -dm " + screen_options;
  const std::string script = absl::StrCat(detach, " bash -c ", job);
  ASSIGN_OR_RETURN(
      const int status,
      node.ssh ? Run(node, script, place)
               : RunInNodeShell(node.cluster, node.instance,
                                {.script = script, .is_users = true, .outlives_caller = true}));
  if (status == 0) {
    const std::optional<std::string>& name = file.overrides.cluster_name;
    PrintNote(absl::StrCat("Started; watch it with `autoscaler attach ", ShellQuote(file.path),
                           name ? " -n " + *name : "", tmux ? " --tmux`" : " --screen`"));
  }
  return status;
}

}  // namespace autoscaler::launcher
