#include "launcher/after_reboot.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "launcher/cluster.h"
#include "launcher/console.h"
#include "launcher/login.h"
#include "model/status_macros.h"
#include "node_setup/head_files.h"
#include "node_setup/ray_processes.h"
#include "support/clock.h"

namespace autoscaler::launcher {

namespace {

// Asked of the listed head, since a worker made from an image of the head has its crontab too.
absl::StatusOr<bool> HeadHasAutoscaler(const Cluster& cluster, const node_setup::Access& access) {
  ASSIGN_OR_RETURN(const Instance head, RunningHead(cluster));
  const node_setup::RemoteHost machine = access.Open(head, 0, {CallDeadline()});
  ASSIGN_OR_RETURN(const auto installed, node_setup::InspectInstallation(machine));
  ASSIGN_OR_RETURN(const auto ray, node_setup::FindRayProcesses(machine));
  return installed.daemon_runs || ray.monitor;
}

// A raylet exits about a minute after its GCS, unless it was told to wait for longer. Until then
// its actors may be at work.
absl::Status CheckRayHasEnded(const node_setup::Access& access, const Instance& worker) {
  if (!worker.running) return absl::UnavailableError("it is still starting");
  for (size_t host = 0; host < worker.hosts.size(); ++host) {
    const node_setup::RemoteHost machine = access.Open(worker, host, {CallDeadline()});
    ASSIGN_OR_RETURN(const std::string pids,
                     node_setup::AskAboutProcesses(machine.WithoutContainer(), "pids all"));
    if (!pids.empty()) return absl::UnavailableError("Ray still runs on it");
  }
  return absl::OkStatus();
}

// True if there is nothing more to do.
absl::StatusOr<bool> RemoveWorkersOnce(const ClusterFile& file, absl::Duration since_boot) {
  ASSIGN_OR_RETURN(const Cluster cluster, Cluster::Open(file));
  ASSIGN_OR_RETURN(const node_setup::Access access, AccessTo(cluster));
  ASSIGN_OR_RETURN(bool is_scaled, HeadHasAutoscaler(cluster, access));
  if (is_scaled) return true;
  ASSIGN_OR_RETURN(const std::vector<Instance> workers, cluster.Workers());
  if (workers.empty()) return since_boot > cluster.provider->Describe().listing_lag;
  const Policy& policy = cluster.config.policy;
  std::vector<std::string> ids;
  for (const Instance& worker : workers) {
    const NodeType* type = policy.FindType(worker.NodeTypeName());
    if (since_boot < (type != nullptr ? type->idle_timeout : NodeType().idle_timeout)) continue;
    if (const absl::Status ended = CheckRayHasEnded(access, worker); ended.ok()) {
      ids.push_back(worker.id);
    } else {
      PrintTimedNote(absl::StrCat("Keeping ", worker.id, ": ", ended.message()));
    }
  }
  if (ids.empty()) return false;
  // The logins took time, in which `up` may have started a daemon that sets these workers up again.
  ASSIGN_OR_RETURN(is_scaled, HeadHasAutoscaler(cluster, access));
  if (is_scaled) return true;
  PrintTimedNote("Removing workers that lost Ray when the head rebooted: " +
                 absl::StrJoin(ids, ", "));
  RETURN_IF_ERROR(cluster.provider->Terminate(ids, CallDeadline()));
  return false;
}

}  // namespace

void RemoveWorkersAfterReboot(const ClusterFile& file) {
  PrintTimedNote("The head has booted; `autoscaler up` starts Ray and the daemon again");
  const absl::Time booted_at = SteadyNow();
  for (absl::Duration pause = absl::Seconds(1);; pause = std::min(2 * pause, absl::Minutes(1))) {
    const absl::StatusOr<bool> is_done = RemoveWorkersOnce(file, SteadyNow() - booted_at);
    if (is_done.value_or(false)) break;
    if (!is_done.ok()) PrintTimedNote(is_done.status().message());
    absl::SleepFor(pause);
  }
  PrintTimedNote("No worker is left without an autoscaler");
}

}  // namespace autoscaler::launcher
