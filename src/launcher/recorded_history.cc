#include "launcher/recorded_history.h"

#include "absl/strings/str_cat.h"
#include "config/provider_descriptor.h"
#include "history/format.h"
#include "launcher/console.h"
#include "launcher/daemon_status.h"
#include "launcher/login.h"
#include "launcher/site.h"
#include "model/status_macros.h"
#include "node_setup/head_files.h"
#include "support/clock.h"
#include "support/files.h"

namespace autoscaler::launcher {
namespace {

// Empty if the daemon's files are on this machine, or the cluster is down.
absl::StatusOr<std::string> AskHeadForHistory(const ClusterFile& file) {
  ASSIGN_OR_RETURN(const Cluster cluster, Cluster::OpenAsRunning(file));
  if (!IsBehindSsh(cluster)) return "";
  const absl::StatusOr<Instance> head = RunningHead(cluster);
  if (absl::IsNotFound(head.status())) return "";
  RETURN_IF_ERROR(head.status());
  ASSIGN_OR_RETURN(const node_setup::Access access, AccessTo(cluster));
  return access.Open(*head, 0, {SteadyNow() + absl::Minutes(10)})
      .Ask(node_setup::HeadCommand("print-history",
                                   {"--cluster-name=" + cluster.config.cluster_name}),
           node_setup::Place::kRay);
}

}  // namespace

absl::StatusOr<std::string> ReadHistoryHere(const config::ClusterConfig& config) {
  const ClusterPaths paths = config.Paths();
  std::vector<std::filesystem::path> files = {paths.History()};
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(paths.FromHead(), ignored)) {
    files.push_back(entry.path() / paths.History().filename());
  }
  std::string all;
  for (const std::filesystem::path& file : files) {
    if (!is_regular_file(file, ignored)) continue;
    ASSIGN_OR_RETURN(const std::string text, ReadFile(file, 4 * history::kMostBytes));
    absl::StrAppend(&all, text, "\n");
  }
  return all;
}

absl::StatusOr<std::string> FetchHistory(const ClusterFile& file) {
  ASSIGN_OR_RETURN(const config::ClusterConfig config, file.Load());
  ASSIGN_OR_RETURN(const std::string here, ReadHistoryHere(config));
  const absl::StatusOr<std::string> of_head = AskHeadForHistory(file);
  if (!of_head.ok()) {
    PrintNote(absl::StrCat("warning: cannot get the head's history: ", of_head.status().message()));
  }
  if (of_head.ok() && !of_head->empty()) return here + *of_head;
  if (!here.empty()) return here;
  RETURN_IF_ERROR(CheckDaemonIsInReach(config, "simulate --history"));
  return absl::NotFoundError(absl::StrCat("the cluster ", config.cluster_name,
                                          " has no history. Its daemon records one, also with ",
                                          "--dry-run. If that ran on another machine, copy ",
                                          config.Paths().History().filename().string(),
                                          " from its state folder, and name it with --workload"));
}

}  // namespace autoscaler::launcher
