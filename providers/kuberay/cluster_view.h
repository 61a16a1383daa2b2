#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "autoscaler/instance.h"
#include "providers/kuberay/group_ledger.h"
#include "providers/kuberay/pod.h"
#include "providers/kuberay/ray_cluster.h"

namespace autoscaler::kuberay {

// A RayCluster and its Pods as last seen, and the instances that they amount to.
class ClusterView {
 public:
  void Update(RayCluster cluster, std::vector<Pod> pods, absl::Time now);
  // After a patch, whose reply is the RayCluster.
  void Update(RayCluster cluster, absl::Time now) { Update(std::move(cluster), pods_, now); }

  const RayCluster& cluster() const { return cluster_; }
  GroupLedger& LedgerOf(const WorkerGroup& group) { return ledgers_[group.name]; }
  bool HasRecorded(const std::string& request_id) const;

  // The Pods that belong in the group's `workersToDelete`. The operator counts a terminating Pod as
  // a replica unless it is on that list. So Pods stay listed until they are gone, and a Pod that
  // someone else deleted is added once its grace period has passed.
  std::vector<std::string> PendingDeletions(const WorkerGroup& group, absl::Time now) const;

  // The instances of the worker groups that are being scaled.
  std::vector<Instance> Workers(absl::Time now) const;
  // The head and, as unmanaged, helpers and the Pods of suspended or removed groups.
  std::vector<Instance> HeadAndUnmanaged(const std::string& head_pod) const;

  void MarkReported();

 private:
  void Recover(absl::Time now);
  void NoteNewLaunches(absl::Time now);
  bool IsScaled(const Pod& pod) const;

  RayCluster cluster_;
  std::vector<Pod> pods_;
  std::map<std::string, GroupLedger> ledgers_;
  // The request ids in the launches annotation. Unset before the first Update.
  std::optional<std::set<std::string>> recorded_requests_;
};

}  // namespace autoscaler::kuberay
