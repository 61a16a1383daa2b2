#include "node_setup/setup.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "model/ray_settings.h"
#include "model/status_macros.h"
#include "node_setup/concurrency.h"
#include "node_setup/container.h"
#include "node_setup/ray_processes.h"
#include "node_setup/start_variables.h"
#include "support/clock.h"
#include "support/files.h"

namespace autoscaler::node_setup {
namespace {

constexpr absl::string_view kStartCommand = "start command";

struct HostWork {
  size_t index;
  RemoteHost machine;
  Transcript transcript;
  bool needs_container = false;
};

// Without the slashes rsync would put the folder inside the target.
Copy CopyOfContents(const Recipe& recipe, const std::string& local, const std::string& remote) {
  std::error_code error;
  const char* slash = std::filesystem::is_directory(ExpandHome(local), error) ? "/" : "";
  return {.source = local + slash, .target = remote + slash, .options = recipe.filters};
}

// The hosts of an instance go through each step together.
class InstanceSetup {
 public:
  explicit InstanceSetup(const SetupOrder& order)
      : order_(order), recipe_(order.access.RecipeFor(order.instance)) {
    for (size_t index = 0; index < order.instance.hosts.size(); ++index) {
      const std::string log = FileNameFor(HostId(order.instance, index)) + ".log";
      hosts_.push_back({index, order.access.Open(order.instance, index, order.limit),
                        Transcript(TranscriptsDir(order.access.state_dir) / log, order.echo)});
    }
  }

  absl::Status Run() {
    if (hosts_.empty()) return absl::UnavailableError(order_.instance.id + " has no address yet");
    Announce("waiting-for-ssh");
    RETURN_IF_ERROR(OnEachHost(&InstanceSetup::LogIn));
    is_set_up_ = !NeedsContainer() && IsSetUp(order_.instance, recipe_, order_.version);
    if (!is_set_up_) {
      RETURN_IF_ERROR(Install());
    } else if (order_.start_ray || FilesAreStale()) {
      // Always copy before starting Ray, because a reboot may have emptied /tmp.
      Announce("syncing-files");
      RETURN_IF_ERROR(CopyFiles());
    }
    RETURN_IF_ERROR(OnEachHost(&InstanceSetup::Start));
    Tags done = is_set_up_ ? SetupTags(recipe_, order_.version) : Tags();
    done[tag::kNodeStatus] = tag::kUpToDate;
    return Record(done);
  }

  absl::Status CopyFiles() {
    RETURN_IF_ERROR(OnEachHost(&InstanceSetup::CopyMounts));
    RETURN_IF_ERROR(OnEachHost(&InstanceSetup::CopySyncedFiles));
    if (!FilesAreStale()) return absl::OkStatus();
    return Record({{tag::kFileMountsContents, order_.version.contents_hash}});
  }

  // Progress statuses are only informative, so a failure to write one is ignored.
  void Announce(const char* status) const {
    if (order_.start_ray) SetTags({{tag::kNodeStatus, status}}).IgnoreError();
  }

 private:
  absl::Status Install() {
    RETURN_IF_ERROR(OnEachHost(&InstanceSetup::CheckNoOtherRay));
    // Invalidate the earlier setup first: a failure midway leaves neither the old nor the new.
    if (!order_.instance.Tag(tag::kRuntimeConfig).empty()) {
      RETURN_IF_ERROR(Record({{kSetupTag, kUnfinished}}));
    }
    Announce("syncing-files");
    RETURN_IF_ERROR(OnEachHost(&InstanceSetup::CopyMounts));
    if (!recipe_.container) RETURN_IF_ERROR(OnEachHost(&InstanceSetup::CopySyncedFiles));
    Announce("setting-up");
    RETURN_IF_ERROR(OnEachHost(&InstanceSetup::Initialize));
    if (recipe_.container) RETURN_IF_ERROR(OnEachHost(&InstanceSetup::CopySyncedFiles));
    if (order_.skip_setup_commands && !NeedsContainer()) return absl::OkStatus();
    RETURN_IF_ERROR(OnEachHost(&InstanceSetup::RunSetupCommands));
    // Recorded now, so that a failed start does not make the next attempt repeat all this.
    return Record(SetupTags(recipe_, order_.version));
  }

  absl::Status LogIn(HostWork& host) const {
    const absl::Time deadline = std::min(order_.limit.deadline, SteadyNow() + kLongestWaitForLogin);
    RETURN_IF_ERROR(host.machine.connection().WaitForLogin({deadline, order_.limit.stop}));
    if (!recipe_.container || !order_.start_ray) return absl::OkStatus();
    ASSIGN_OR_RETURN(const ContainerState state, InspectContainer(host.machine, recipe_));
    host.needs_container = state != ContainerState::kCurrent;
    return absl::OkStatus();
  }

  // Someone else may start Ray on a shared host at any time after the launch, so this check runs
  // right before each step that would stop that Ray.
  absl::Status CheckNoOtherRay(HostWork& host) const {
    const auto* shared = dynamic_cast<const SharedHosts*>(&order_.provider);
    if (shared == nullptr || !order_.start_ray) return absl::OkStatus();
    return shared->CheckNoOtherRay(order_.instance, host.machine, order_.limit.deadline);
  }

  absl::Status CopyMounts(HostWork& host) const {
    for (const auto& [remote, local] : recipe_.mounts) {
      RETURN_IF_ERROR(Send(host, MountCopy(recipe_, local, remote), remote));
    }
    return absl::OkStatus();
  }

  absl::Status CopySyncedFiles(HostWork& host) const {
    for (const std::string& path : recipe_.synced_files) {
      if (std::error_code error; !std::filesystem::exists(ExpandHome(path), error)) continue;
      RETURN_IF_ERROR(Send(host, CopyOfContents(recipe_, path, path), path));
    }
    return absl::OkStatus();
  }

  absl::Status Initialize(HostWork& host) const {
    for (const std::string& command : recipe_.initialization_commands) {
      RETURN_IF_ERROR(
          Execute(host, "initialization command", command, order_.variables, Place::kHost));
      // The command may have added the user to the docker group, which takes a new login.
      host.machine.connection().Reconnect(order_.limit);
    }
    if (!host.needs_container) return absl::OkStatus();
    return StartContainer(host.machine, recipe_, order_.shell, host.transcript, [&] {
      RETURN_IF_ERROR(CheckNoOtherRay(host));
      // The engine would end a raylet in the old container with SIGKILL.
      return StopRay(host.machine);
    });
  }

  absl::Status RunSetupCommands(HostWork& host) const {
    if (order_.before_setup_commands) RETURN_IF_ERROR(order_.before_setup_commands(host.machine));
    for (const std::string& command : recipe_.setup_commands) {
      RETURN_IF_ERROR(Execute(host, "setup command", command, order_.variables,
                              host.machine.PlaceFor(command)));
    }
    return absl::OkStatus();
  }

  absl::Status Start(HostWork& host) const {
    RETURN_IF_ERROR(CheckNoOtherRay(host));
    if (order_.before_start_commands) RETURN_IF_ERROR(order_.before_start_commands(host.machine));
    if (!order_.start_ray) return absl::OkStatus();
    Variables variables = StartVariables(order_.instance, host.index, order_.type);
    variables.insert(order_.variables.begin(), order_.variables.end());
    variables.insert(order_.start_variables.begin(), order_.start_variables.end());
    for (const std::string& command : recipe_.start_commands) {
      RETURN_IF_ERROR(
          Execute(host, kStartCommand, command, variables, host.machine.PlaceFor(command)));
    }
    return absl::OkStatus();
  }

  static absl::Status Send(HostWork& host, const Copy& copy, const std::string& name) {
    constexpr int kSourceVanished = 24;
    const absl::StatusOr<ProcessResult> result =
        host.machine.Upload(copy, host.transcript.Begin("copy", name));
    if (result.ok() && result->exit_code == kSourceVanished) return absl::OkStatus();
    return host.transcript.End(result, host.machine.connection().address());
  }

  absl::Status Execute(HostWork& host, absl::string_view kind, const std::string& command,
                       const Variables& variables, Place place) const {
    // A head's start commands are exempt: the check cannot tell a Ray that an earlier start command
    // began from someone else's.
    if ((kind != kStartCommand || !order_.instance.IsHead()) &&
        absl::StrContains(command, "ray stop")) {
      RETURN_IF_ERROR(CheckNoOtherRay(host));
    }
    const std::string script = (kind == kStartCommand ? kExportRayDefaults : "") + command;
    return host.transcript.End(host.machine.Run(script, variables, place, order_.shell,
                                                host.transcript.Begin(kind, command)),
                               host.machine.connection().address());
  }

  absl::Status OnEachHost(absl::Status (InstanceSetup::*step)(HostWork&) const) {
    return InParallel(hosts_.size(), [&](size_t index) { return (this->*step)(hosts_[index]); });
  }

  bool FilesAreStale() const {
    return order_.instance.Tag(tag::kFileMountsContents) != order_.version.contents_hash;
  }

  bool NeedsContainer() const { return std::ranges::any_of(hosts_, &HostWork::needs_container); }

  absl::Status SetTags(const Tags& tags) const {
    if (order_.limit.stop.stop_requested()) return absl::CancelledError("the setup was cancelled");
    return order_.provider.SetTags(order_.instance.id, tags, SteadyNow() + absl::Minutes(1));
  }

  // Sets tags with retries, so that throttling does not cost us a machine that is already set up. A
  // thousand setups that end together are throttled for minutes.
  absl::Status Record(const Tags& tags) const {
    constexpr int kRetries = 4;
    const absl::Time deadline = std::min(order_.limit.deadline, SteadyNow() + absl::Minutes(10));
    absl::Status written = SetTags(tags);
    for (int retry = 0; !written.ok() && !order_.limit.stop.stop_requested(); ++retry) {
      const bool may_pass = KindOf(written) == ErrorKind::kTransient && SteadyNow() < deadline;
      if (retry >= kRetries && !may_pass) break;
      Pause(absl::Seconds(1 << std::min(retry, kRetries)), order_.limit.stop);
      written = SetTags(tags);
    }
    return WithContext(written, "cannot tag " + order_.instance.id);
  }

  const SetupOrder& order_;
  const Recipe recipe_;
  std::deque<HostWork> hosts_;
  bool is_set_up_ = false;
};

}  // namespace

Copy MountCopy(const Recipe& recipe, const std::string& local, const std::string& remote) {
  if (!recipe.container) return CopyOfContents(recipe, local, remote);
  Copy copy = CopyOfContents(recipe, local, recipe.container->Staged(remote));
  copy.place = Place::kHost;
  // A container that has a single file mounted would go on seeing the one that was replaced.
  if (!copy.source.ends_with('/')) copy.options.emplace_back("--inplace");
  return copy;
}

absl::Status SetUp(const SetupOrder& order) {
  InstanceSetup setup(order);
  absl::Status outcome = setup.Run();
  if (!outcome.ok()) setup.Announce(tag::kUpdateFailed);
  return outcome;
}

absl::Status SyncFiles(const SetupOrder& order) { return InstanceSetup(order).CopyFiles(); }

}  // namespace autoscaler::node_setup
