#include "planner/output/removals.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "absl/strings/str_cat.h"

namespace autoscaler::planner {
namespace {

using NodeClaims = std::vector<std::optional<KeepCause>>;

void ClaimNodes(const Workload& workload, const Packing& packing, KeepCause cause,
                NodeClaims& claims) {
  for (const Hosts& hosts : packing.hosts) {
    if (!hosts.is_running || hosts.holds.empty()) continue;
    for (int64_t i = 0; i < hosts.count; ++i) claims[workload.nodes[hosts.first + i]] = cause;
  }
}

// Why the replica must stay, if it must. Minimums are left to RemoveIdle.
std::optional<KeepCause> CauseToKeep(const ClusterState& cluster, size_t index,
                                     const NodeClaims& claims, const Sizing& sizing) {
  const Replica& replica = cluster.fleet.replicas[index];
  const NodeState state = cluster.members[index].state;
  if (state == NodeState::kHead) return KeepCause::kHead;
  if (state == NodeState::kBusy) return KeepCause::kBusy;
  for (const size_t node : replica.nodes) {
    if (claims[node]) return claims[node];
  }
  if (state == NodeState::kIdle) return KeepCause::kNotIdleLongEnough;
  // The plan launches more of this offering, so removing this node would gain nothing.
  const int offering = cluster.members[index].offering;
  if (sizing.counts[offering] > std::ssize(cluster.workers[offering].booting))
    return KeepCause::kDemand;
  return std::nullopt;
}

// The longest idle go first. Only running workers count toward a minimum here, because a booting
// one may never arrive.
void RemoveIdle(const ClusterState& cluster, std::vector<size_t>& expired, Plan& plan) {
  if (expired.empty()) return;
  std::ranges::stable_sort(expired, std::greater(),
                           [&](size_t replica) { return cluster.members[replica].idle_for; });
  std::vector<int64_t> removed(cluster.types.size());
  int64_t running = cluster.running;
  for (const size_t replica : expired) {
    const ReplicaInfo& member = cluster.members[replica];
    const OfferingInfo& offering = cluster.offerings[member.offering];
    if (running <= cluster.policy.min_workers ||
        cluster.types[offering.type_index].running - removed[offering.type_index] <=
            offering.type().min_workers) {
      plan.kept.push_back({replica, KeepCause::kMinimum});
      continue;
    }
    --running;
    ++removed[offering.type_index];
    plan.terminate.push_back(
        {cluster.fleet.replicas[replica].instance_id, RemovalCause::kIdle,
         absl::StrCat(
             "idle for ", absl::FormatDuration(absl::Trunc(member.idle_for, absl::Seconds(1))),
             " (the timeout is ", absl::FormatDuration(offering.type().idle_timeout), ")")});
  }
  std::ranges::sort(plan.kept, {}, &Kept::replica);
}

}  // namespace

void DecideRemovals(const ClusterState& cluster, const Workload& pending, const Workload& floor,
                    const Sizing& sizing, Plan& plan) {
  plan.terminate = cluster.evictions;
  for (size_t offering = 0; offering < cluster.workers.size(); ++offering) {
    const int64_t needed = sizing.counts[offering];
    const std::vector<size_t>& booting = cluster.workers[offering].booting;
    for (int64_t position = std::ssize(booting) - 1; position >= needed; --position) {
      plan.terminate.push_back({cluster.fleet.replicas[booting[position]].instance_id,
                                RemovalCause::kNotNeeded, "still booting, and no longer needed"});
    }
  }

  NodeClaims claims(cluster.snapshot.nodes.size());
  ClaimNodes(pending, sizing.pending.packing, KeepCause::kDemand, claims);
  ClaimNodes(floor, sizing.floor.packing, KeepCause::kFloor, claims);
  std::vector<size_t> expired;
  plan.kept.reserve(cluster.members.size());
  for (size_t replica = 0; replica < cluster.members.size(); ++replica) {
    const NodeState state = cluster.members[replica].state;
    if (state == NodeState::kGone || state == NodeState::kBooting) continue;
    if (const std::optional<KeepCause> cause = CauseToKeep(cluster, replica, claims, sizing)) {
      plan.kept.push_back({replica, *cause});
    } else {
      expired.push_back(replica);
    }
  }
  RemoveIdle(cluster, expired, plan);
}

}  // namespace autoscaler::planner
