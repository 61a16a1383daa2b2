#include "node_setup/head.h"

#include <algorithm>
#include <future>

#include "absl/strings/str_cat.h"
#include "catalog/looked_up_prices.h"
#include "config/provider_descriptor.h"
#include "model/status_macros.h"
#include "node_setup/container.h"
#include "node_setup/head_files.h"
#include "node_setup/ray_processes.h"
#include "node_setup/reboot_hook.h"
#include "support/clock.h"

namespace autoscaler::node_setup {
namespace {

// The state of a head, compared with what the cluster file asks for.
struct HeadState {
  Version version;
  Value config_for_head;
  portable::Copy program;
  Installation installed;
  RayProcesses ray;
  bool needs_setup = true;
  // Why Ray must be started or restarted. Empty if it need not be.
  std::string start_reason;

  bool NeedsProgram() const { return installed.program_id != program.id; }
  bool NeedsConfig() const { return installed.config != config_for_head; }
  bool NeedsDaemon() const {
    return !installed.daemon_runs || ray.monitor || NeedsProgram() || !start_reason.empty();
  }
};

std::string StartReason(const HeadJob& job, const Instance& head, const HeadState& survey,
                        ContainerState container) {
  if (!survey.ray.gcs) return "it is not running";
  if (job.keep_ray) return "";
  if (job.restart_only) return "--restart-only asks for it";
  if (survey.ray.monitor || head.Tag(kStartedTag).empty())
    return "`autoscaler up` did not start it";
  if (head.Tag(kStartedTag) == kUnfinished) return "its last start did not finish";
  if (container != ContainerState::kCurrent) return "its container has changed";
  const bool same = head.Tag(kStartedTag) == StartedHash(job.access.config, survey.version);
  return same ? "" : "commands or mounted files have changed";
}

absl::StatusOr<HeadState> SurveyHead(const HeadJob& job, const Instance& head,
                                     const RemoteHost& machine) {
  const Value& config = job.access.config;
  const Recipe recipe = HeadRecipe(config);
  ASSIGN_OR_RETURN(const ContentHashes contents, HashContents(recipe));
  HeadState survey = {.version = {.upload = contents.mounts,
                                  .runtime_hash = RuntimeHash(config, /*is_head=*/true, contents),
                                  .contents_hash = contents.with_synced_files},
                      .config_for_head = ConfigForHead(config, contents.mounts)};
  ASSIGN_OR_RETURN(survey.installed, InspectInstallation(machine));
  const Value prices = catalog::MergeLookedUpPrices(
      job.looked_up_prices, survey.installed.config["provider"][catalog::kLookedUpPricesKey],
      job.policy);
  if (prices.IsMap())
    survey.config_for_head.Edit("provider").Set(catalog::kLookedUpPricesKey, prices);
  ASSIGN_OR_RETURN(survey.program, portable::ForHead(survey.installed.architecture));
  ASSIGN_OR_RETURN(survey.ray, FindRayProcesses(machine));
  ContainerState container = ContainerState::kCurrent;
  if (recipe.container) {
    ASSIGN_OR_RETURN(container, InspectContainer(machine, recipe));
  }
  survey.start_reason = StartReason(job, head, survey, container);
  RETURN_IF_ERROR(CheckHeadIsOurs(job, head, machine, !survey.start_reason.empty()));
  const bool new_container = container != ContainerState::kCurrent && !survey.start_reason.empty();
  survey.needs_setup = new_container || !IsSetUp(head, recipe, survey.version);
  // The installed program and config are lost with the old container.
  if (new_container) survey.installed = {};
  return survey;
}

std::string DaemonStep(const Policy& policy) {
  int64_t minimum = 0;
  for (const NodeType& type : policy.node_types) minimum += type.min_workers;
  return absl::StrCat("start the daemon, which keeps from ", minimum, " to ", policy.max_workers,
                      " workers");
}

std::vector<std::string> Steps(const HeadJob& job, const HeadState& survey) {
  std::vector<std::string> steps;
  if (survey.needs_setup) {
    steps.emplace_back(job.restart_only ? "copy the files to the head"
                                        : "copy the files to the head and run its setup commands");
  }
  if (survey.ray.monitor) steps.emplace_back("stop Ray's own autoscaler and adopt its workers");
  if (survey.NeedsConfig()) steps.emplace_back("send the cluster file to the head");
  if (survey.NeedsProgram()) steps.emplace_back("copy this program to the head");
  if (!survey.ray.gcs) {
    steps.emplace_back("start Ray on the head");
  } else if (!survey.start_reason.empty()) {
    steps.push_back(absl::StrCat(
        "restart Ray on every node, which ends all work on the cluster: ", survey.start_reason,
        job.restart_only ? "" : " (--no-restart leaves it running)"));
  }
  if (survey.NeedsDaemon()) {
    steps.push_back(survey.installed.daemon_runs ? "restart the daemon" : DaemonStep(job.policy));
  }
  return steps;
}

absl::Status RecordStart(const HeadJob& job, const Instance& head, const std::string& value) {
  return job.provider.SetTags(head.id, {{kStartedTag, value}}, SteadyNow() + absl::Minutes(1));
}

// Stops the running autoscaler, ours or Ray's. The program is copied first, so that a failed copy
// does not leave the cluster without an autoscaler.
absl::Status StopRunningAutoscaler(const RemoteHost& machine, const HeadState& survey) {
  if (survey.NeedsProgram()) RETURN_IF_ERROR(InstallProgram(machine, survey.program));
  RETURN_IF_ERROR(StopRayMonitor(machine));
  const bool may_have_daemon = !survey.installed.program_id.empty();
  return may_have_daemon ? StopDaemon(machine, {}) : absl::OkStatus();
}

// Runs the cluster file's commands, and meanwhile puts the program and the config in place.
absl::Status Provision(const HeadJob& job, const Instance& head, const HeadState& survey,
                       const SetupOrder& common) {
  const auto install_config = [&](const RemoteHost& machine) {
    return InstallConfig(machine, survey.config_for_head, job.access.config["auth"]);
  };
  const auto is_first_host = [&](const RemoteHost& machine) {
    return machine.connection().identity() == job.access.EndpointOf(head, 0).identity;
  };
  const bool has_autoscaler = survey.installed.daemon_runs || survey.ray.monitor;
  bool needs_config = survey.NeedsConfig();
  std::future<absl::Status> program;
  SetupOrder order = common;
  // Setup commands may read the config, so install it early, unless a running autoscaler would act
  // on it before they succeed.
  order.before_setup_commands = [&](const RemoteHost& machine) {
    if (!is_first_host(machine) || has_autoscaler || !needs_config) return absl::OkStatus();
    needs_config = false;
    return install_config(machine);
  };
  order.before_start_commands = [&](const RemoteHost& machine) {
    if (!is_first_host(machine)) return absl::OkStatus();
    if (survey.NeedsDaemon() && has_autoscaler)
      RETURN_IF_ERROR(StopRunningAutoscaler(machine, survey));
    if (order.start_ray) RETURN_IF_ERROR(RecordStart(job, head, kUnfinished));
    if (survey.NeedsProgram() && !has_autoscaler) {
      program = std::async(std::launch::async, InstallProgram, machine, survey.program);
    }
    return needs_config ? install_config(machine) : absl::OkStatus();
  };
  RETURN_IF_ERROR(SetUp(order));
  return program.valid() ? program.get() : absl::OkStatus();
}

// A cluster without the hook still works, so a failure is only reported.
void PrepareForReboot(const HeadJob& job, const HeadState& survey, const RemoteHost& machine) {
  const Value& config = job.access.config;
  if (config::ProviderOf(config).owns_hosts) return;
  const absl::Status installed =
      InstallRebootHook(machine, survey.program, survey.config_for_head, config["auth"]);
  if (installed.ok() || !job.echo) return;
  job.echo(absl::StrCat("warning: if the head reboots, its workers stay until `up` or `down`: ",
                        installed.message()));
}

}  // namespace

absl::Status CheckHeadIsOurs(const HeadJob& job, const Instance& head, const RemoteHost& machine,
                             bool starts_ray) {
  const auto* shared = dynamic_cast<const SharedHosts*>(&job.provider);
  if (shared == nullptr) return absl::OkStatus();
  std::string trouble;
  if (starts_ray) {
    absl::Status checked = shared->CheckNoOtherRay(head, machine, SteadyNow() + absl::Minutes(5));
    if (checked.ok() || KindOf(checked) != ErrorKind::kNoCapacity) return checked;
    trouble = std::string(checked.message());
  } else {
    ASSIGN_OR_RETURN(const std::string name, InstalledClusterName(machine));
    if (name.empty() || job.access.config["cluster_name"] == name) return absl::OkStatus();
    trouble = absl::StrCat(head.id, " is the head of the cluster ", name);
  }
  return absl::FailedPreconditionError(
      absl::StrCat(trouble, "\nIt is left running. Stop it there, or give the head another host."));
}

absl::StatusOr<std::vector<std::string>> PlanHead(const HeadJob& job, const Instance* head) {
  if (head != nullptr && head->running) {
    const RemoteHost machine = job.access.Open(*head, 0, {SteadyNow() + absl::Minutes(5)});
    const absl::StatusOr<HeadState> survey = SurveyHead(job, *head, machine);
    if (survey.ok()) return Steps(job, *survey);
    const bool may_be_booting = head->Tag(tag::kNodeStatus) != tag::kUpToDate;
    if (!IsFailedLogin(survey.status()) || !may_be_booting) return survey.status();
  }
  return std::vector<std::string>{"set the head up and start Ray on it", DaemonStep(job.policy)};
}

absl::Status SetUpHead(const HeadJob& job, const Instance& head) {
  const NodeType& type = *job.policy.FindType(job.policy.head_node_type);
  const Limit limit = {SteadyNow() + type.boot_timeout};
  const RemoteHost machine = job.access.Open(head, 0, limit);
  RETURN_IF_ERROR(machine.connection().WaitForLogin({SteadyNow() + kLongestWaitForLogin}));
  ASSIGN_OR_RETURN(const HeadState survey, SurveyHead(job, head, machine));
  if (Steps(job, survey).empty()) return absl::OkStatus();

  const bool starts_ray = !survey.start_reason.empty();
  RETURN_IF_ERROR(
      Provision(job, head, survey,
                {.access = job.access,
                 .provider = job.provider,
                 .instance = head,
                 .type = type,
                 .version = survey.version,
                 .limit = limit,
                 .start_ray = starts_ray,
                 .skip_setup_commands = job.restart_only,
                 // Otherwise `ray start` would prompt at the terminal.
                 .start_variables = {{"RAY_USAGE_STATS_ENABLED", job.usage_stats ? "1" : "0"}},
                 .shell = job.shell,
                 .echo = job.echo}));
  if (starts_ray) {
    // If a script ran `ray start`, we could not add --no-monitor to it.
    RETURN_IF_ERROR(StopRayMonitor(machine));
    RETURN_IF_ERROR(RecordStart(job, head, StartedHash(job.access.config, survey.version)));
  }
  const RemoteHost started = job.access.Open(head, 0, {SteadyNow() + absl::Minutes(5)});
  PrepareForReboot(job, survey, started);
  if (!survey.NeedsDaemon()) return absl::OkStatus();
  RETURN_IF_ERROR(started.Ask(HeadCommand("start-daemon", {"--restart"}), Place::kRay).status());
  if (job.echo) job.echo("Started the daemon on the head; `autoscaler monitor` follows its log");
  return absl::OkStatus();
}

}  // namespace autoscaler::node_setup
