#include "providers/kuberay/cluster_view.h"

#include <algorithm>
#include <utility>

#include "providers/kuberay/scale_patch.h"

namespace autoscaler::kuberay {
namespace {

bool IsUp(const Pod& pod) { return pod.running && !pod.ip.empty(); }

// The operator starts Ray and we do no setup, so a running instance is tagged up to date.
Instance NewInstance(const std::string& id, bool running, Tags tags) {
  if (running) tags[tag::kNodeStatus] = tag::kUpToDate;
  if (tags[tag::kLaunchRequest].empty()) tags.erase(tag::kLaunchRequest);
  return {.id = id, .tags = std::move(tags), .running = running};
}

}  // namespace

void ClusterView::Update(RayCluster cluster, std::vector<Pod> pods, absl::Time now) {
  const bool first_look = !recorded_requests_;
  cluster_ = std::move(cluster);
  pods_ = std::move(pods);
  std::erase_if(ledgers_, [&](const auto& entry) { return !cluster_.FindGroup(entry.first); });
  NoteNewLaunches(now);

  std::string refusal = cluster_.refusal;
  for (const WorkerGroup& group : cluster_.groups) {
    const std::set<std::string> doomed(group.workers_to_delete.begin(),
                                       group.workers_to_delete.end());
    std::vector<Pod> staying;
    for (const Pod& pod : pods_) {
      if (pod.group == group.name && IsScaled(pod) && !pod.deletion_timestamp &&
          !doomed.contains(pod.name)) {
        staying.push_back(pod);
      }
    }
    GroupLedger& ledger = LedgerOf(group);
    ledger.Sync(group, std::move(staying), now);
    // The operator takes the groups in order and stops at the first Pod that is refused, so the
    // groups after that one are only kept waiting.
    ledger.NoteRefusal(ledger.IsShort(group) ? std::exchange(refusal, "") : "", now);
  }
  if (first_look) Recover(now);
}

// After a restart, assigns replicas to the recorded launches, newest first. Pods do not name their
// launch, but a group's replicas are alike. No later launch may claim the remaining replicas.
void ClusterView::Recover(absl::Time now) {
  std::vector<RecordedLaunch> launches = RecordedLaunches(cluster_);
  std::ranges::reverse(launches);
  for (const auto& [request_id, group_name, count] : launches) {
    const WorkerGroup* group = cluster_.FindGroup(group_name);
    if (group != nullptr) LedgerOf(*group).Claim(*group, request_id, count, now);
  }
  MarkReported();
}

void ClusterView::NoteNewLaunches(absl::Time now) {
  std::set<std::string> requests;
  for (const RecordedLaunch& launch : RecordedLaunches(cluster_)) {
    requests.insert(launch.request_id);
    const WorkerGroup* group = cluster_.FindGroup(launch.group);
    if (group != nullptr && recorded_requests_ && !HasRecorded(launch.request_id)) {
      LedgerOf(*group).AddOrders(*group, launch.request_id, launch.count, now);
    }
  }
  recorded_requests_ = std::move(requests);
}

bool ClusterView::HasRecorded(const std::string& request_id) const {
  return recorded_requests_ && recorded_requests_->contains(request_id);
}

bool ClusterView::IsScaled(const Pod& pod) const {
  const WorkerGroup* group = cluster_.FindGroup(pod.group);
  return pod.kind == tag::kWorker && group != nullptr && !group->suspended;
}

std::vector<std::string> ClusterView::PendingDeletions(const WorkerGroup& group,
                                                       absl::Time now) const {
  std::set<absl::string_view> present;
  for (const Pod& pod : pods_) present.insert(pod.name);
  std::vector<std::string> names = group.workers_to_delete;
  std::erase_if(names, [&](const std::string& name) { return !present.contains(name); });
  for (const Pod& pod : pods_) {
    // Skip multi-host replicas' Pods: while one is on the list, the operator scales nothing else.
    const bool is_stuck =
        pod.deletion_timestamp && now > *pod.deletion_timestamp && pod.replica_name.empty();
    if (is_stuck && pod.group == group.name && IsScaled(pod) &&
        std::ranges::count(names, pod.name) == 0) {
      names.push_back(pod.name);
    }
  }
  return names;
}

std::vector<Instance> ClusterView::Workers(absl::Time now) const {
  std::vector<Instance> instances;
  for (const auto& [name, ledger] : ledgers_) {
    const WorkerGroup& group = *cluster_.FindGroup(name);
    for (const Replica& replica : ledger.replicas()) {
      if (replica.withdrawn) continue;
      Instance instance = NewInstance(
          replica.id,
          std::ssize(replica.pods) >= group.hosts && std::ranges::all_of(replica.pods, IsUp),
          LaunchTags(cluster_.name, tag::kWorker, name, replica.request_id));
      for (const Pod& pod : replica.pods) {
        instance.hosts.push_back(
            {.id = pod.name == replica.id ? "" : pod.name, .internal_ip = pod.ip});
      }
      instance.placeholder = replica.IsOrder();
      instance.failure = ledger.Failure(group, replica, now);
      instances.push_back(std::move(instance));
    }
  }
  return instances;
}

std::vector<Instance> ClusterView::HeadAndUnmanaged(const std::string& head_pod) const {
  std::vector<Instance> instances;
  for (const Pod& pod : pods_) {
    if (pod.deletion_timestamp || IsScaled(pod)) continue;
    const bool head = pod.kind == tag::kHead && (head_pod.empty() || pod.name == head_pod);
    // A head serves the GCS while its Pod is still pending for another container's sake.
    Instance instance = NewInstance(pod.name, head ? !pod.ip.empty() : IsUp(pod),
                                    LaunchTags(cluster_.name, head ? tag::kHead : "unmanaged",
                                               head ? kHeadGroup : pod.group, ""));
    instance.hosts.push_back({.internal_ip = pod.ip});
    if (head && instance.running) {
      instance.tags[tag::kGcsAddress] = pod.Address(cluster_.gcs_port);
    }
    instances.push_back(std::move(instance));
  }
  return instances;
}

void ClusterView::MarkReported() {
  for (auto& [name, ledger] : ledgers_) ledger.MarkReported();
}

}  // namespace autoscaler::kuberay
