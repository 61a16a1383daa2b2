#include "launcher/daemon_status.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "launcher/console.h"
#include "launcher/last_good_config.h"
#include "launcher/login.h"
#include "launcher/site.h"
#include "model/status_macros.h"
#include "status/status_json.h"
#include "support/cluster_paths.h"
#include "support/file_lock.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::launcher {

absl::StatusOr<int> RunBesideDaemon(
    const ClusterFile& arguments, const std::string& command, const std::vector<std::string>& flags,
    const std::function<absl::StatusOr<int>(const std::string&)>& here) {
  const absl::StatusOr<Cluster> cluster = Cluster::OpenAsRunning(arguments);
  if (!cluster.ok()) {
    // The provider may be a plugin that no longer starts. A daemon here can still answer.
    ASSIGN_OR_RETURN(const config::ClusterConfig config, LoadInForce(arguments));
    if (!FileLock::Holder(ClusterPaths(config.cluster_name).DaemonLock())) return cluster.status();
    return here(config.cluster_name);
  }
  if (!OpenSite(*cluster)->IsHere()) return RunOnHead(*cluster, command, flags);
  const std::string& name = cluster->config.cluster_name;
  absl::StatusOr<int> outcome = here(name);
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

status::Status LastStatusOrEmpty(absl::string_view cluster_name) {
  return status::StatusFromValue(ReadJsonOrNull(ClusterPaths(cluster_name).Status()));
}

absl::StatusOr<status::Status> ReadDaemonStatus(absl::string_view cluster_name) {
  const ClusterPaths paths(cluster_name);
  RETURN_IF_ERROR(WaitUntil("the daemon's first report", absl::Minutes(1), [&] {
    std::error_code ignored;
    return std::filesystem::exists(paths.Status(), ignored) ||
           !FileLock::Holder(paths.DaemonLock());
  }));
  const absl::StatusOr<std::string> text = ReadFile(paths.Status());
  if (absl::IsNotFound(text.status())) return NoDaemonError(cluster_name);
  RETURN_IF_ERROR(text.status());
  const absl::StatusOr<Value> value = ParseJson(*text);
  if (!value.ok()) return absl::DataLossError(absl::StrCat(paths.Status().string(), " is damaged"));
  status::Status status = status::StatusFromValue(*value);
  status.daemon.pid = FileLock::Holder(paths.DaemonLock());
  status.daemon.running = status.daemon.pid.has_value();
  return status;
}

}  // namespace autoscaler::launcher
