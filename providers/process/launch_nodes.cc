#include "providers/process/launch_nodes.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "model/error_kinds.h"
#include "model/status_macros.h"
#include "providers/process/addresses.h"
#include "providers/process/node_processes.h"
#include "providers/process/start_script.h"
#include "providers/process/survey.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/file_descriptor.h"
#include "support/files.h"

namespace autoscaler::process {
namespace {

constexpr absl::Duration kLaunchPoll = absl::Milliseconds(2);

// One lock for all clusters, since they share the ports. Unlike FileLock, it also excludes threads.
absl::StatusOr<FileDescriptor> LockLaunches(const NodeFiles& files, absl::Time deadline) {
  const std::filesystem::path cluster_dir = files.dir().parent_path();
  RETURN_IF_ERROR(MakePrivateDirectory(cluster_dir));
  RETURN_IF_ERROR(MakePrivateDirectory(files.dir()));
  const std::filesystem::path path = cluster_dir.parent_path() / ".process.lock";
  FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file.IsOpen()) return FileError("open", path);
  while (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (SteadyNow() >= deadline) return FileError("lock", path);
    absl::SleepFor(kLaunchPoll);
  }
  return file;
}

// Clears away what killed launches and reboots have left. A script whose draft is gone exits.
absl::StatusOr<Survey> TidyAndSurvey(const NodeFiles& files) {
  ASSIGN_OR_RETURN(const std::vector<std::string> drafts, files.Ids(suffix::kDraft));
  for (const std::string& id : drafts) files.Remove(id, suffix::kDraft);
  ASSIGN_OR_RETURN(Survey survey, SurveyNodes(files));
  for (const std::string& id : survey.vanished) files.RemoveAll(id);
  return survey;
}

// Stops workers whose head is gone. They can do no more work, and a worker that is still starting
// would race the new head for its sockets.
absl::Status EndOrphans(const NodeFiles& files, Survey& survey, absl::Time deadline) {
  if (std::ranges::any_of(survey.nodes, &Instance::IsHead)) return absl::OkStatus();
  std::set<std::string> orphans;
  for (const Instance& node : survey.nodes) orphans.insert(node.id);
  RETURN_IF_ERROR(StopNodeProcesses(orphans, /*grace=*/absl::ZeroDuration(), deadline));
  for (const std::string& id : orphans) files.RemoveAll(id);
  survey.nodes.clear();
  return absl::OkStatus();
}

absl::StatusOr<RayCluster> ClusterToJoin(const Survey& survey, const Instance& node) {
  const auto head = std::ranges::find_if(survey.nodes, &Instance::IsHead);
  const bool has_head = head != survey.nodes.end();
  if (node.IsHead()) {
    if (has_head) return ProviderError(ErrorKind::kQuota, "the cluster already has a head");
    ASSIGN_OR_RETURN(const GcsAddress gcs, ChooseGcsAddress(survey.ports_of_other_clusters));
    return RayCluster{node.id, gcs};
  }
  if (!has_head) return ProviderError(ErrorKind::kTransient, "the cluster has no head to join");
  return RayCluster{head->id, GcsAddress::Parse(std::string(head->Tag(tag::kGcsAddress))),
                    AuthModeOfGcs(head->id)};
}

absl::Status GiveHosts(Instance& node, int count, const GcsAddress& gcs, const Survey& survey,
                       const NodeFiles& files) {
  std::set<std::string> taken;
  for (const Instance& other : survey.nodes) {
    for (const Host& host : other.hosts) taken.insert(host.internal_ip);
  }
  ASSIGN_OR_RETURN(
      std::vector<std::string> ips,
      ChooseWorkerIps(gcs, count - (node.IsHead() ? 1 : 0), taken, files.dir() / "address-cursor"));
  if (node.IsHead()) ips.insert(ips.begin(), gcs.ip);
  for (const std::string& ip : ips) {
    const std::string id = count > 1 ? absl::StrCat(node.id, "-", node.hosts.size()) : "";
    node.hosts.push_back({.id = id, .internal_ip = ip, .external_ip = ip});
  }
  return absl::OkStatus();
}

// After an error, nothing has been started.
absl::StatusOr<Instance> StartNode(const NodeFiles& files, const LaunchRequest& request,
                                   const Survey& survey, bool dashboard, absl::Time deadline) {
  Instance node = {.id = "p-" + RandomHex(6), .tags = request.tags};
  node.running = !node.IsHead();
  ASSIGN_OR_RETURN(RayCluster cluster, ClusterToJoin(survey, node));
  cluster.dashboard = dashboard;
  if (node.IsHead()) node.tags[tag::kGcsAddress] = cluster.gcs.ToString();
  RETURN_IF_ERROR(GiveHosts(node, request.node_type.hosts_per_replica, cluster.gcs, survey, files));
  ASSIGN_OR_RETURN(const ProcessSpec script, StartScript(node, request.node_type, cluster, files));
  RETURN_IF_ERROR(files.WriteDraft(node));
  const absl::Status spawned = SpawnDetached(script, files.Path(node.id, suffix::kLog)).status();
  while (spawned.ok() && files.Has(node.id, suffix::kDraft) && SteadyNow() < deadline) {
    absl::SleepFor(kLaunchPoll);
  }
  // If the script's rename came first, the node has started. Otherwise this makes the script exit.
  files.Remove(node.id, suffix::kDraft);
  if (files.Has(node.id, suffix::kRecord)) return node;
  files.RemoveAll(node.id);
  return spawned.ok() ? absl::DeadlineExceededError("the node did not start in time") : spawned;
}

}  // namespace

absl::StatusOr<LaunchResult> LaunchNodes(const NodeFiles& files, const LaunchRequest& request,
                                         bool dashboard, absl::Time deadline) {
  ASSIGN_OR_RETURN(const FileDescriptor lock, LockLaunches(files, deadline));
  ASSIGN_OR_RETURN(Survey survey, TidyAndSurvey(files));
  LaunchResult result;
  for (const Instance& node : survey.nodes) {
    if (node.Tag(tag::kLaunchRequest) == request.request_id) result.instances.push_back(node);
  }
  if (!result.instances.empty()) return result;

  RETURN_IF_ERROR(CheckPrograms());
  if (Instance{.tags = request.tags}.IsHead()) RETURN_IF_ERROR(EndOrphans(files, survey, deadline));
  while (std::ssize(result.instances) < request.count && result.shortfall.ok()) {
    const absl::StatusOr<Instance> node = StartNode(files, request, survey, dashboard, deadline);
    if (node.ok()) {
      result.instances.push_back(*node);
      survey.nodes.push_back(*node);
    } else {
      result.shortfall = AsDefiniteFailure(node.status());
    }
  }
  if (result.instances.empty() && !result.shortfall.ok()) return result.shortfall;
  return result;
}

}  // namespace autoscaler::process
