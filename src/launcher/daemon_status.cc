#include "launcher/daemon_status.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "daemon/autostop/record.h"
#include "daemon/status_request.h"
#include "launcher/console.h"
#include "launcher/last_good_config.h"
#include "launcher/login.h"
#include "launcher/site.h"
#include "model/status_macros.h"
#include "status/status_json.h"
#include "support/clock.h"
#include "support/cluster_paths.h"
#include "support/files.h"
#include "support/json.h"
#include "support/process_lock.h"

namespace autoscaler::launcher {
namespace {

constexpr absl::Duration kOldReport = absl::Seconds(15);

absl::StatusOr<status::Status> ReadStatusFile(const config::ClusterConfig& config) {
  const std::filesystem::path file = config.Paths().Status();
  const absl::StatusOr<std::string> text = ReadFile(file);
  if (absl::IsNotFound(text.status()) && daemon::LoadAutostopRecord(config.Paths()).IsDone()) {
    return absl::NotFoundError(absl::StrCat(
        "the cluster ", config.cluster_name,
        " was unused for autostop_minutes, and took itself down; `autoscaler up` starts it again"));
  }
  if (absl::IsNotFound(text.status())) return NoDaemonError(config.cluster_name);
  RETURN_IF_ERROR(text.status());
  const absl::StatusOr<Value> value = ParseJson(*text);
  if (!value.ok()) return absl::DataLossError(absl::StrCat(file.string(), " is damaged"));
  return status::StatusFromValue(*value);
}

}  // namespace

absl::StatusOr<int> RunBesideDaemon(
    const ClusterFile& arguments, const std::string& command, const std::vector<std::string>& flags,
    const std::function<absl::StatusOr<int>(const config::ClusterConfig&)>& here, bool asks) {
  const absl::StatusOr<Cluster> cluster = Cluster::OpenAsRunning(arguments);
  if (!cluster.ok()) {
    // The provider may be a plugin that no longer starts. A daemon here can still answer.
    ASSIGN_OR_RETURN(const config::ClusterConfig config, LoadInForce(arguments));
    if (!ProcessLock::Holder(config.Paths().DaemonLock())) return cluster.status();
    return here(config);
  }
  if (!OpenSite(*cluster)->IsHere()) {
    absl::StatusOr<int> on_head = RunOnHead(*cluster, command, flags, asks);
    // A head that shares its state folder can be read without being reached.
    if (on_head.ok() || cluster->Shell() == nullptr ||
        !ProcessLock::Holder(cluster->config.Paths().DaemonLock())) {
      return on_head;
    }
    PrintNote(absl::StrCat("warning: using the daemon's files: ", on_head.status().message()));
  }
  const std::string& name = cluster->config.cluster_name;
  absl::StatusOr<int> outcome = here(cluster->config);
  if (outcome.status() == NoDaemonError(name))
    RETURN_IF_ERROR(CheckDaemonIsInReach(cluster->config, command));
  return outcome;
}

absl::Status CheckDaemonIsInReach(const config::ClusterConfig& config, absl::string_view command) {
  const absl::string_view how = config.provider().daemon_elsewhere;
  return how.empty() ? absl::OkStatus()
                     : absl::NotFoundError(absl::Substitute(how, command, config.cluster_name));
}

absl::Status NoDaemonError(absl::string_view cluster_name) {
  return absl::NotFoundError(absl::StrCat(
      "no daemon is running for the cluster ", cluster_name,
      "; start one with `autoscaler up`, or in the foreground with `autoscaler daemon`"));
}

status::Status LastStatusOrEmpty(const ClusterPaths& paths) {
  return status::StatusFromValue(ReadJsonOrNull(paths.Status()));
}

absl::StatusOr<status::Status> ReadDaemonStatus(const config::ClusterConfig& config) {
  const ClusterPaths paths = config.Paths();
  absl::StatusOr<status::Status> live;
  RETURN_IF_ERROR(WaitUntil("the daemon's first report", absl::Minutes(1), [&] {
    if (!ProcessLock::Holder(paths.DaemonLock())) return true;
    live = daemon::AskDaemonForStatus(paths);
    std::error_code ignored;
    return live.ok() || std::filesystem::exists(paths.Status(), ignored);
  }));
  const bool is_silent = absl::IsDeadlineExceeded(live.status());
  ASSIGN_OR_RETURN(status::Status status, live.ok() ? std::move(live) : ReadStatusFile(config));
  status.daemon.pid = ProcessLock::Holder(paths.DaemonLock());
  status.daemon.running = status.daemon.pid.has_value();
  const absl::Duration age = std::max(SteadyNow() - status.updated_at, absl::ZeroDuration());
  if (!status.daemon.running || is_silent || age > kOldReport) {
    status.age_s = absl::ToInt64Seconds(age);
  }
  return status;
}

std::optional<status::Status> AwaitDaemonStatus(
    const ClusterPaths& paths, const std::function<bool(const status::Status&)>& shows) {
  std::optional<status::Status> shown;
  WaitUntil("the daemon", absl::Seconds(15), [&] {
    absl::StatusOr<status::Status> live = daemon::AskDaemonForStatus(paths);
    if (live.ok() && shows(*live)) shown = *std::move(live);
    return shown.has_value() || !ProcessLock::Holder(paths.DaemonLock());
  }).IgnoreError();
  return shown;
}

}  // namespace autoscaler::launcher
