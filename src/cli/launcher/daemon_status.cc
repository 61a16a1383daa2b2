#include "cli/launcher/daemon_status.h"

#include "absl/strings/str_cat.h"
#include "cli/cluster/last_good_config.h"
#include "cli/console.h"
#include "cli/launcher/login.h"
#include "cli/launcher/site.h"
#include "model/status_macros.h"
#include "support/cluster_paths.h"
#include "support/file_lock.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::cli {

absl::StatusOr<int> RunBesideDaemon(
    const ClusterArguments& arguments, const std::string& command,
    const std::vector<std::string>& flags,
    const std::function<absl::StatusOr<int>(const std::string&)>& here) {
  const absl::StatusOr<Cluster> cluster = Cluster::OpenAsRunning(arguments);
  if (!cluster.ok()) {
    // A plugin that no longer starts is a reason to ask the daemon, if that runs here.
    ASSIGN_OR_RETURN(const config::ClusterConfig config, LoadInForce(arguments));
    if (!FileLock::Holder(ClusterPaths(config.cluster_name).DaemonLock())) return cluster.status();
    return here(config.cluster_name);
  }
  if (!OpenSite(*cluster)->IsHere()) return RunOnHead(*cluster, command, flags);
  const std::string& name = cluster->config.cluster_name;
  absl::StatusOr<int> outcome = here(name);
  if (cluster->config.provider_type != "kuberay" || outcome.status() != NoDaemonError(name)) {
    return outcome;
  }
  return InSidecarError(command, name);
}

absl::Status InSidecarError(absl::string_view command, absl::string_view cluster_name) {
  return absl::NotFoundError(
      absl::StrCat("a RayCluster's daemon is in its sidecar; run `kubectl exec HEAD_POD -c "
                   "autoscaler -- autoscaler ",
                   command, " /tmp/ray/autoscaler/", cluster_name, "/cluster.yaml`"));
}

absl::Status NoDaemonError(absl::string_view cluster_name) {
  return absl::NotFoundError(absl::StrCat(
      "no daemon is running for the cluster ", cluster_name,
      "; start one with `autoscaler up`, or in the foreground with `autoscaler daemon`"));
}

absl::StatusOr<Value> ReadDaemonStatus(absl::string_view cluster_name) {
  const ClusterPaths paths(cluster_name);
  RETURN_IF_ERROR(WaitUntil("the daemon's first report", absl::Minutes(1), [&] {
    std::error_code ignored;
    return std::filesystem::exists(paths.Status(), ignored) ||
           !FileLock::Holder(paths.DaemonLock());
  }));
  const absl::StatusOr<std::string> text = ReadFile(paths.Status());
  if (absl::IsNotFound(text.status())) return NoDaemonError(cluster_name);
  RETURN_IF_ERROR(text.status());
  absl::StatusOr<Value> status = ParseJson(*text);
  if (!status.ok()) {
    return absl::DataLossError(absl::StrCat(paths.Status().string(), " is damaged"));
  }
  const std::optional<pid_t> pid = FileLock::Holder(paths.DaemonLock());
  status->Edit("daemon").Set("running", pid.has_value());
  status->Edit("daemon").Set("pid", pid);
  return status;
}

}  // namespace autoscaler::cli
