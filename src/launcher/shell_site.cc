#include "launcher/shell_site.h"

#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "gcs/address.h"
#include "gcs/client.h"
#include "launcher/console.h"
#include "launcher/login.h"
#include "model/status_macros.h"
#include "status/status_json.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/own_executable.h"
#include "support/shell.h"

namespace autoscaler::launcher {
namespace {

// Such nodes have no network of their own.
void WarnIfRayIsOpen(const std::string& gcs_address) {
  const auto client = gcs::Client::Create(gcs_address);
  if (!client.ok() ||
      !(*client)->TokenInUse(SteadyNow() + absl::Seconds(5)).value_or("?").empty()) {
    return;
  }
  PrintNote(
      "warning: Ray asks for no token, so anyone who can reach the head can run work as you; token "
      "auth needs Ray 2.52 or later");
}

}  // namespace

std::string OwnCommandLine(const Cluster& cluster, const std::string& command,
                           const std::vector<std::string>& arguments) {
  std::vector<std::string> words = {OwnExecutable(), command, cluster.arguments.CanonicalPath()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return ShellJoin(words);
}

absl::StatusOr<int> RunInNodeShell(const Cluster& cluster, const Instance& node,
                                   config::NodeCommand command) {
  command.has_terminal =
      !command.outlives_caller && isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
  ASSIGN_OR_RETURN(ProcessSpec spec, cluster.Shell()->ProcessFor(node, command));
  spec.inherit_terminal = true;
  ASSIGN_OR_RETURN(const ProcessResult result, RunProcess(std::move(spec), absl::InfiniteFuture()));
  return result.exit_code;
}

absl::StatusOr<std::string> ShellSite::AskHead(const Instance& head,
                                               const config::NodeCommand& command) const {
  ASSIGN_OR_RETURN(ProcessSpec spec, cluster_.Shell()->ProcessFor(head, command));
  ASSIGN_OR_RETURN(ProcessResult result, RunProcess(std::move(spec), CallDeadline()));
  if (result.ok()) return std::move(result.out);
  return absl::AbortedError(absl::StrCat("on the head: ", absl::StripAsciiWhitespace(result.err)));
}

std::string ShellSite::StartDaemonLine(bool restart) const {
  std::vector<std::string> words = DaemonWords(cluster_.arguments);
  words.insert(words.begin(), {OwnExecutable(), "start-daemon"});
  if (restart) words.emplace_back("--restart");
  return ShellJoin(words);
}

absl::StatusOr<std::vector<std::string>> ShellSite::PlanHead(const Instance* head,
                                                             const HeadOptions& options) {
  using Steps = std::vector<std::string>;
  if (head == nullptr || !head->running) return Steps{"start the daemon"};
  if (IsHere()) return here_.PlanHead(head, options);
  const absl::Status sound = AskHead(*head, {StartDaemonLine(false) + " --check"}).status();
  if (absl::IsAborted(sound)) return Steps{"start the daemon"};
  RETURN_IF_ERROR(sound);
  const bool has_changed =
      !options.no_restart &&
      Supervision(cluster_.config.Paths()).WasStartedWithOtherThan(cluster_.arguments);
  return options.restart_only || has_changed ? Steps{"restart the daemon"} : Steps();
}

// A head may be queued for hours, and must not depend on `up` still being there.
absl::Status ShellSite::BeforeHeadLaunch() {
  return cluster_.Shell()->SetHeadScript(StartDaemonLine(false));
}

absl::Status ShellSite::StartHead(const Instance& head, const HeadOptions& options) {
  std::string script = StartDaemonLine(options.restart_only);
  if (options.no_restart) script = absl::StrCat(script, " --check || ", script);
  RETURN_IF_ERROR(AskHead(head, {.script = script, .outlives_caller = true}).status());
  WarnIfRayIsOpen(gcs::AddressOf(head, cluster_.config.resolved));
  return absl::OkStatus();
}

absl::StatusOr<status::Status> ShellSite::ReadStatus() {
  if (IsHere()) return here_.ReadStatus();
  ASSIGN_OR_RETURN(const Instance head, RunningHead(cluster_));
  const std::string name = "--cluster-name=" + cluster_.config.cluster_name;
  ASSIGN_OR_RETURN(const std::string json,
                   AskHead(head, {OwnCommandLine(cluster_, "status", {name, "--json"})}));
  // The site's own scripts may print before the command does.
  ASSIGN_OR_RETURN(const Value value,
                   ParseJson(json.substr(std::min(json.find('{'), json.size()))));
  return status::StatusFromValue(value);
}

absl::Status ShellSite::StopDaemon() {
  if (IsHere()) return here_.StopDaemon();
  const absl::StatusOr<Instance> head = cluster_.Head();
  if (absl::IsNotFound(head.status()) || (head.ok() && !head->running)) return absl::OkStatus();
  RETURN_IF_ERROR(head.status());
  const std::string name = "--cluster-name=" + cluster_.config.cluster_name;
  return AskHead(*head, {OwnCommandLine(cluster_, "stop-daemon", {name, "--here"})}).status();
}

}  // namespace autoscaler::launcher
