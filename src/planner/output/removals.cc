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

// Minimums aside.
std::optional<KeepCause> CauseToKeep(const Census& census, size_t index, const NodeClaims& claims,
                                     const Plan& plan) {
  const Replica& replica = census.fleet.replicas[index];
  const Standing standing = census.members[index].standing;
  if (standing == Standing::kHead) return KeepCause::kHead;
  if (standing == Standing::kBusy) return KeepCause::kBusy;
  for (const size_t node : replica.nodes) {
    if (claims[node]) return claims[node];
  }
  if (standing == Standing::kIdle) return KeepCause::kNotIdleLongEnough;
  // Swapping a node for its like would gain nothing.
  if (plan.launch.contains(replica.node_type)) return KeepCause::kDemand;
  return std::nullopt;
}

// The longest idle go first. Only running workers count toward a minimum here, because a booting
// one may never arrive.
void RemoveIdle(const Census& census, std::vector<size_t>& expired, Plan& plan) {
  if (expired.empty()) return;
  std::ranges::stable_sort(expired, std::greater(),
                           [&](size_t replica) { return census.members[replica].idle_for; });
  std::vector<int64_t> removed(census.types.size());
  int64_t running = census.running;
  for (const size_t replica : expired) {
    const Member& member = census.members[replica];
    const TypeInfo& type = census.catalog[member.type];
    if (running <= census.policy.min_workers ||
        census.types[member.type].running - removed[member.type] <= type.config->min_workers) {
      plan.kept.push_back({replica, KeepCause::kMinimum});
      continue;
    }
    --running;
    ++removed[member.type];
    plan.terminate.push_back(
        {census.fleet.replicas[replica].instance_id, RemovalCause::kIdle,
         absl::StrCat("idle for ",
                      absl::FormatDuration(absl::Trunc(member.idle_for, absl::Seconds(1))),
                      " (the timeout is ", absl::FormatDuration(type.config->idle_timeout), ")")});
  }
  std::ranges::sort(plan.kept, {}, &Kept::replica);
}

}  // namespace

void DecideRemovals(const Census& census, const Workload& pending, const Workload& floor,
                    const Sizing& sizing, Plan& plan) {
  plan.terminate = census.evictions;
  for (size_t type = 0; type < census.types.size(); ++type) {
    const int64_t needed = sizing.pool[type];
    const std::vector<size_t>& booting = census.types[type].booting;
    for (int64_t position = std::ssize(booting) - 1; position >= needed; --position) {
      plan.terminate.push_back({census.fleet.replicas[booting[position]].instance_id,
                                RemovalCause::kNotNeeded, "still booting, and no longer needed"});
    }
  }

  NodeClaims claims(census.snapshot.nodes.size());
  ClaimNodes(pending, sizing.pending.packing, KeepCause::kDemand, claims);
  ClaimNodes(floor, sizing.floor.packing, KeepCause::kFloor, claims);
  std::vector<size_t> expired;
  plan.kept.reserve(census.members.size());
  for (size_t replica = 0; replica < census.members.size(); ++replica) {
    const Standing standing = census.members[replica].standing;
    if (standing == Standing::kGone || standing == Standing::kBooting) continue;
    if (const std::optional<KeepCause> cause = CauseToKeep(census, replica, claims, plan)) {
      plan.kept.push_back({replica, *cause});
    } else {
      expired.push_back(replica);
    }
  }
  RemoveIdle(census, expired, plan);
}

}  // namespace autoscaler::planner
