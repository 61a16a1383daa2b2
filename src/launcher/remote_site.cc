#include "launcher/remote_site.h"

#include "absl/strings/str_cat.h"
#include "launcher/console.h"
#include "launcher/daemon_status.h"
#include "launcher/login.h"
#include "model/status_macros.h"
#include "node_setup/concurrency.h"
#include "node_setup/head_files.h"
#include "node_setup/ray_processes.h"
#include "node_setup/reboot_hook.h"
#include "status/status_json.h"
#include "support/clock.h"
#include "support/cluster_paths.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::launcher {
namespace {

absl::Status OnEveryHost(const node_setup::Access& access, const std::vector<Instance>& instances,
                         absl::Time deadline, absl::Status (*work)(const node_setup::RemoteHost&)) {
  std::vector<node_setup::RemoteHost> machines;
  for (const Instance& instance : instances) {
    for (size_t host = 0; instance.running && host < instance.hosts.size(); ++host) {
      machines.push_back(access.Open(instance, host, {deadline}));
    }
  }
  return node_setup::InParallel(machines.size(),
                                [&](size_t index) { return work(machines[index]); });
}

// Ray's launcher prompts the user. We do not, so usage stats are off unless the user has opted in.
bool UsageStatsAreWanted() {
  const std::string choice = EnvVariable("RAY_USAGE_STATS_ENABLED");
  if (!choice.empty()) return choice == "1";
  return ReadJsonOrNull(ExpandHome("~/.ray/config.json"))["usage_stats"].AsBool();
}

}  // namespace

bool RemoteSite::HasHeadsConfig() const {
  return node_setup::Access{cluster_.config.resolved}.OnHead();
}

// A daemon may also have been started here by hand, with the user's own file.
bool RemoteSite::IsHere() const {
  if (HasHeadsConfig()) return true;
  return Supervision(cluster_.config.Paths()).DaemonPid().value_or(0) != 0;
}

node_setup::HeadJob RemoteSite::JobFor(const HeadOptions& options) const {
  return {.access = {cluster_.config.resolved, cluster_.StateDir()},
          .policy = cluster_.config.policy,
          .provider = *cluster_.provider,
          .keep_ray = options.no_restart,
          .restart_only = options.restart_only,
          .usage_stats = !options.disable_usage_stats && UsageStatsAreWanted(),
          .shell = options.login_shells ? node_setup::Shell::kLoginWithTerminal
                                        : node_setup::Shell::kPlain,
          .echo = options.redirect_command_output ? node_setup::LineSink() : PrintNote,
          .looked_up_prices = options.looked_up_prices};
}

absl::StatusOr<std::vector<std::string>> RemoteSite::PlanHead(const Instance* head,
                                                              const HeadOptions& options) {
  if (HasHeadsConfig()) return here_.PlanHead(head, options);
  for (const char* program : {"ssh", "rsync"}) {
    if (FindProgram(program)) continue;
    return absl::FailedPreconditionError(
        absl::StrCat(program, " is needed to reach the cluster, and is not on the PATH"));
  }
  if (head == nullptr && cluster_.ListedHosts() != nullptr) {
    return PlanListedHead(options);
  }
  return node_setup::PlanHead(JobFor(options), head);
}

// A listed host need not be idle just because this cluster has no record of it.
absl::StatusOr<std::vector<std::string>> RemoteSite::PlanListedHead(
    const HeadOptions& options) const {
  const node_setup::HeadJob job = JobFor(options);
  ASSIGN_OR_RETURN(std::vector<std::string> steps, node_setup::PlanHead(job, nullptr));
  const Instance head = *cluster_.ListedHosts()->FixedHead();
  const node_setup::RemoteHost machine = job.access.Open(head, 0, {CallDeadline()});
  const absl::StatusOr<node_setup::RayProcesses> ray = node_setup::FindRayProcesses(machine);
  // The launch reports a host that does not answer.
  if (!ray.ok()) return steps;
  const bool starts_ray = !ray->gcs || !options.no_restart;
  RETURN_IF_ERROR(node_setup::CheckHeadIsOurs(job, head, machine, starts_ray));
  if (ray->gcs && starts_ray) {
    steps.insert(steps.begin(),
                 "stop this cluster's Ray on the head's host, which ends all work on it");
  }
  return steps;
}

absl::Status RemoteSite::StartHead(const Instance& head, const HeadOptions& options) {
  if (HasHeadsConfig()) return here_.StartHead(head, options);
  const node_setup::HeadJob job = JobFor(options);
  PrintNote("Logging in to the head at " + job.access.EndpointOf(head, 0).address);
  return node_setup::SetUpHead(job, head);
}

absl::StatusOr<std::string> RemoteSite::AskHead(const std::string& command,
                                                const std::string& flag) const {
  ASSIGN_OR_RETURN(const Instance head, RunningHead(cluster_));
  ASSIGN_OR_RETURN(const node_setup::Access access, AccessTo(cluster_));
  return access.Open(head, 0, {CallDeadline()})
      .Ask(node_setup::HeadCommand(command, {flag}), node_setup::Place::kRay);
}

absl::StatusOr<status::Status> RemoteSite::ReadStatus() {
  if (IsHere()) return here_.ReadStatus();
  ASSIGN_OR_RETURN(const std::string json, AskHead("status", "--json"));
  ASSIGN_OR_RETURN(const Value value, ParseJson(json));
  return status::StatusFromValue(value);
}

absl::Status RemoteSite::ConfirmEdit() {
  return IsHere() ? here_.ConfirmEdit() : AskHead("start-daemon", "--confirm-edit").status();
}

absl::Status RemoteSite::StopDaemon() {
  if (IsHere()) return here_.StopDaemon();
  RETURN_IF_ERROR(StopOnHead({}));
  stopped_daemon_on_head_ = true;
  return absl::OkStatus();
}

absl::Status RemoteSite::StopOnHead(std::vector<std::string> arguments) const {
  arguments.push_back("--cluster-name=" + cluster_.config.cluster_name);
  const absl::StatusOr<Instance> head = cluster_.Head();
  if (absl::IsNotFound(head.status()) || (head.ok() && !head->running)) return absl::OkStatus();
  RETURN_IF_ERROR(head.status());
  ASSIGN_OR_RETURN(const node_setup::Access access, AccessTo(cluster_));
  const node_setup::RemoteHost machine = access.Open(*head, 0, {SteadyNow() + absl::Minutes(2)});
  // Another cluster may have taken over a listed host, and Ray's monitor there is then not ours.
  ASSIGN_OR_RETURN(const std::string installed, node_setup::InstalledClusterName(machine));
  if (installed.empty() || installed == cluster_.config.cluster_name) {
    RETURN_IF_ERROR(node_setup::StopRayMonitor(machine));
  }
  RETURN_IF_ERROR(node_setup::StopDaemon(machine, std::move(arguments)));
  if (cluster_.config.provider().owns_hosts) return absl::OkStatus();
  return machine.Ask(node_setup::RebootHookRemoval(), node_setup::Place::kHost).status();
}

absl::Status RemoteSite::StopRay(const Instance& worker) {
  if (const auto* shared = dynamic_cast<const node_setup::SharedHosts*>(cluster_.provider.get())) {
    return shared->StopOurRay(worker, CallDeadline());
  }
  ASSIGN_OR_RETURN(const node_setup::Access access, AccessTo(cluster_));
  return OnEveryHost(access, {worker}, CallDeadline(), node_setup::StopRay);
}

absl::Status RemoteSite::StopRayBeforeRemoval(const std::vector<Instance>& doomed,
                                              bool everything) {
  RETURN_IF_ERROR(here_.StopRayBeforeRemoval(doomed, everything));
  absl::Status outcome = everything && !IsHere() ? ForgetOnHead() : absl::OkStatus();
  if (everything && cluster_.ListedHosts() != nullptr) {
    outcome.Update(cluster_.ListedHosts()->ReleaseAll(CallDeadline()));
  }
  // Terminating a host that stays on stops its Ray.
  if (!HostsStayOn() && !doomed.empty()) TryStopRay(doomed, everything);
  return outcome;
}

// Deletes the daemon's state, or a new daemon on the head's reused disk would resume its launches.
absl::Status RemoteSite::ForgetOnHead() const {
  if (!HostsStayOn()) {
    if (stopped_daemon_on_head_) StopOnHead({"--forget"}).IgnoreError();
    return absl::OkStatus();
  }
  // This head stays on, so failing to stop its daemon is an error. A failed login is left for the
  // later visit to the head to report.
  const absl::Status stopped = StopOnHead({"--forget"});
  return node_setup::IsFailedLogin(stopped) ? absl::OkStatus() : stopped;
}

void RemoteSite::TryStopRay(std::vector<Instance> visited, bool everything) const {
  if (HasHeadsConfig()) std::erase_if(visited, [](const Instance& one) { return one.IsHead(); });
  // The machines are about to go and cost money until then, so this is brief and may fail.
  const absl::StatusOr<node_setup::Access> access = AccessTo(cluster_);
  if (!access.ok() || !OnEveryHost(*access, visited, SteadyNow() + absl::Seconds(20),
                                   node_setup::StopRayAndContainer)
                           .ok()) {
    PrintNote("warning: Ray could not be stopped on every machine first; it ends with them");
  }
  std::error_code ignored;
  if (everything)
    std::filesystem::remove_all(node_setup::HostKeysDir(cluster_.StateDir()), ignored);
}

}  // namespace autoscaler::launcher
