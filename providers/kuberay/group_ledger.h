#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "providers/kuberay/pod.h"
#include "providers/kuberay/ray_cluster.h"

namespace autoscaler::kuberay {

// A replica of a worker group. While it has no Pod it is an "order": counted in `replicas` only.
struct Replica {
  std::string id;
  // Empty if the replica is not known to come from a launch.
  std::string request_id;
  std::vector<Pod> pods;
  // When it was first seen with as many Pods as it has now.
  absl::Time since;
  // List has returned this replica, or the order that it filled.
  bool reported = false;
  // An order that was terminated. It lingers, unlisted, where minReplicas still asks for it.
  bool withdrawn = false;

  // The replica has been ready or was terminated, so losing it does not count as a false start.
  bool settled = false;
  // How many predecessors of this replica in a row ended before they were ready.
  int false_starts = 0;
  // The most restarts of any of its Pods when it was first seen. Those may be long past.
  int64_t earlier_restarts = 0;
  // It lacks a Pod or a machine while the group has a scaleGate, and minReplicas can do without it.
  bool is_gated = false;

  bool IsOrder() const { return pods.empty(); }
};

// A RayCluster has only a count for each group. The ledger gives the replicas behind that count ids
// that are stable between listings, so that terminating a replica twice removes only one. It is
// rebuilt from the RayCluster and its Pods, and need not outlive the process.
class GroupLedger {
 public:
  // Updates the ledger from the group's spec and its Pods that are not being deleted.
  void Sync(const WorkerGroup& group, std::vector<Pod> pods, absl::Time now);

  // The operator's reason for not creating this group's Pods, or empty.
  void NoteRefusal(const std::string& refusal, absl::Time now);

  // Notes orders that a launch has placed. Call it before the Sync that would discover them.
  void AddOrders(const WorkerGroup& group, const std::string& request_id, int64_t count,
                 absl::Time now);

  // Assigns up to `count` unreported or withdrawn replicas to a launch. When the operator adds
  // replicas for a raised minimum or a lost Pod, the caller's launch is for those same replicas.
  void Claim(const WorkerGroup& group, const std::string& request_id, int64_t count,
             absl::Time now);

  // Withdraws the orders among `ids`, and returns the Pods of the other replicas among them.
  std::vector<std::string> Withdraw(const std::set<std::string>& ids);

  void MarkReported();

  // The value of `replicas` that removes only `ids`, before minReplicas and maxReplicas apply.
  int64_t CountWithout(const std::set<std::string>& ids) const;
  int64_t CountOf(const std::string& request_id) const;
  // Whether the operator has Pods left to create.
  bool IsShort(const WorkerGroup& group) const;
  // kNoCapacity or kQuota if the replica has waited too long for its Pods to be created or
  // scheduled, if it is gated, or if Ray keeps ending before it is ready. Otherwise OK.
  absl::Status Failure(const WorkerGroup& group, const Replica& replica, absl::Time now) const;

  // The replicas that have Pods, then the orders, oldest first.
  const std::vector<Replica>& replicas() const { return replicas_; }

 private:
  // The replicas that `pods` make up, with nothing but ids and Pods filled in.
  std::vector<Replica> Assemble(const WorkerGroup& group, std::vector<Pod> pods) const;

  std::vector<Replica> replicas_;
  std::string refusal_;
  std::optional<absl::Time> refused_since_;
};

}  // namespace autoscaler::kuberay
