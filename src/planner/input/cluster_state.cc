#include "planner/input/cluster_state.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "model/family.h"
#include "model/resource_kinds.h"

namespace autoscaler::planner {
namespace {

ReplicaInfo Classify(const ClusterState& cluster, const Replica& replica, int offering) {
  if (replica.state == ReplicaState::kLeaving) return {offering, NodeState::kGone};
  if (replica.is_head) return {offering, NodeState::kHead};
  if (replica.state == ReplicaState::kBooting) return {offering, NodeState::kBooting};
  if (replica.nodes.empty()) return {offering, NodeState::kBusy};
  bool is_idle = true;
  bool is_serving = false;
  absl::Duration idle_for = absl::InfiniteDuration();
  for (const size_t index : replica.nodes) {
    const RayNode& node = cluster.snapshot.nodes[index];
    is_idle &= node.status == NodeStatus::kIdle;
    is_serving |= node.status == NodeStatus::kIdle || node.status == NodeStatus::kBusy;
    idle_for = std::min(idle_for, node.idle_for);
  }
  if (!is_idle) return {offering, is_serving ? NodeState::kBusy : NodeState::kGone};
  const bool expired =
      offering != kNoOffering && idle_for >= cluster.offerings[offering].type().idle_timeout;
  return {offering, expired ? NodeState::kExpired : NodeState::kIdle, idle_for};
}

// The largest share of any resource that is in use, summed over the hosts.
double UtilizationOf(const ClusterState& cluster, size_t replica) {
  double sum = 0;
  for (const size_t index : cluster.fleet.replicas[replica].nodes) {
    sum += LoadOf(cluster.snapshot.nodes[index]);
  }
  return sum;
}

// Booting replicas first, the latest of them first; then the longest idle; then the least used.
std::vector<size_t> WorkersInEvictionOrder(const ClusterState& cluster) {
  std::vector<std::tuple<NodeState, absl::Duration, double, int64_t>> keys;
  for (size_t replica = 0; replica < cluster.members.size(); ++replica) {
    const ReplicaInfo& member = cluster.members[replica];
    if (member.state >= NodeState::kHead) continue;
    keys.emplace_back(member.state, -member.idle_for, UtilizationOf(cluster, replica),
                      -static_cast<int64_t>(replica));
  }
  std::ranges::sort(keys);
  std::vector<size_t> order;
  order.reserve(keys.size());
  for (const auto& key : keys) order.push_back(static_cast<size_t>(-std::get<3>(key)));
  return order;
}

void Evict(ClusterState& cluster, size_t replica, RemovalCause cause, std::string reason) {
  cluster.members[replica].state = NodeState::kGone;
  cluster.evictions.push_back(
      {cluster.fleet.replicas[replica].instance_id, cause, std::move(reason)});
}

// `workers` counts the replica. Only what an edit has put above every maximum may lose its work.
void EvictAbove(ClusterState& cluster, size_t replica, absl::string_view whose, int64_t workers,
                int64_t limit, const std::optional<LoweredLimit>& lowered) {
  const bool is_scheduled = lowered && workers <= lowered->highest;
  Evict(cluster, replica, is_scheduled ? RemovalCause::kSchedule : RemovalCause::kOverLimit,
        absl::StrCat(whose, " is above its max_workers of ", limit,
                     is_scheduled ? " " + lowered->when : ""));
}

void EnforceMaximums(ClusterState& cluster) {
  const auto type_of = [&](const ReplicaInfo& member) -> const OfferingInfo& {
    return cluster.offerings[member.offering];
  };
  std::vector<int64_t> by_type(cluster.types.size());
  int64_t total = 0;
  bool is_over = false;
  for (const ReplicaInfo& member : cluster.members) {
    if (member.state >= NodeState::kHead) continue;
    is_over |= ++by_type[type_of(member).type_index] > type_of(member).type().max_workers;
    is_over |= ++total > cluster.policy.max_workers;
  }
  if (!is_over) return;

  const std::vector<size_t> order = WorkersInEvictionOrder(cluster);
  for (const size_t replica : order) {
    const OfferingInfo& info = type_of(cluster.members[replica]);
    if (by_type[info.type_index] <= info.type().max_workers) continue;
    --total;
    EvictAbove(cluster, replica, info.type().name, by_type[info.type_index]--,
               info.type().max_workers, info.type().lowered_limit);
  }
  for (const size_t replica : order) {
    const ReplicaInfo& member = cluster.members[replica];
    if (total <= cluster.policy.max_workers || member.state == NodeState::kGone) continue;
    if (by_type[type_of(member).type_index] <= type_of(member).type().min_workers) continue;
    --by_type[type_of(member).type_index];
    EvictAbove(cluster, replica, "the cluster", total--, cluster.policy.max_workers,
               cluster.policy.lowered_limit);
  }
}

// By replica; kNoOffering where the policy no longer has its type, or the offering that it names.
std::vector<int> OfferingsOfReplicas(const ClusterState& cluster) {
  absl::flat_hash_map<std::pair<absl::string_view, absl::string_view>, int> named;
  named.reserve(cluster.offerings.size());
  // The type alone stands for its first offering.
  for (int index = 0; index < std::ssize(cluster.offerings); ++index) {
    const OfferingInfo& info = cluster.offerings[index];
    for (const absl::string_view id : info.ids_in_use) named[{info.type().name, id}] = index;
    named.try_emplace({info.type().name, ""}, index);
    if (!info.id().empty()) named.try_emplace({info.type().name, info.id()}, index);
  }
  std::vector<int> found;
  found.reserve(cluster.fleet.replicas.size());
  std::vector<int64_t> taken(cluster.offerings.size());
  for (const Replica& replica : cluster.fleet.replicas) {
    auto entry = named.find({replica.node_type, replica.offering});
    // Its type was a family at its launch. That makes it outdated, which is no reason to evict it.
    if (entry == named.end() && IsFamilyOfferingId(replica.offering)) {
      entry = named.find({replica.node_type, ""});
    }
    found.push_back(entry == named.end() ? kNoOffering : entry->second);
    if (entry != named.end() && !replica.offering.empty()) ++taken[entry->second];
  }
  for (size_t index = 0; index < found.size(); ++index) {
    const Replica& replica = cluster.fleet.replicas[index];
    int& offering = found[index];
    if (offering == kNoOffering || !replica.offering.empty() || replica.is_head) continue;
    const int last = cluster.types[cluster.offerings[offering].type_index].end_offering - 1;
    while (offering < last && taken[offering] >= cluster.offerings[offering].limit) ++offering;
    ++taken[offering];
  }
  return found;
}

void CountMember(ClusterState& cluster, size_t replica) {
  const ReplicaInfo& member = cluster.members[replica];
  if (member.state == NodeState::kGone) return;
  const double price = cluster.PriceOf(replica).value_or(0);
  if (member.state != NodeState::kBooting) cluster.running_price += price;
  if (member.state == NodeState::kHead) return;
  const OfferingInfo& offering = cluster.offerings[member.offering];
  OfferingWorkers& count = cluster.workers[member.offering];
  if (member.state == NodeState::kBooting) {
    cluster.running_price += std::max(price - offering.price, 0.0);
    const bool is_at_work = std::ranges::any_of(
        cluster.fleet.replicas[replica].nodes,
        [&](size_t node) { return cluster.snapshot.nodes[node].status == NodeStatus::kBusy; });
    const bool is_committed = is_at_work || !offering.HasKnownResources() || offering.IsUnlisted();
    count.booting.insert(
        is_committed ? count.booting.begin() + count.committed++ : count.booting.end(), replica);
    return;
  }
  ++count.running;
  ++cluster.types[offering.type_index].running;
  ++cluster.running;
}

}  // namespace

ClusterState::ClusterState(const Policy& the_policy, const Snapshot& the_snapshot,
                           const Fleet& the_fleet)
    : policy(the_policy),
      snapshot(the_snapshot),
      fleet(the_fleet),
      offerings(ListOfferings(policy, snapshot.demand, fleet)),
      workers(offerings.size()),
      types(policy.node_types.size()) {
  for (int index = 0; index < std::ssize(offerings); ++index) {
    TypeWorkers& type = types[offerings[index].type_index];
    if (type.end_offering == 0) type.first_offering = index;
    type.end_offering = index + 1;
  }
  members.reserve(fleet.replicas.size());
  for (const int offering : OfferingsOfReplicas(*this)) {
    const Replica& replica = fleet.replicas[members.size()];
    members.push_back(Classify(*this, replica, offering));
    if (offering != kNoOffering || members.back().state >= NodeState::kHead) continue;
    Evict(*this, members.size() - 1, RemovalCause::kTypeRemoved,
          absl::StrCat(policy.FindType(replica.node_type) ? replica.offering
                                                          : "its type " + replica.node_type,
                       " is not in the cluster file"));
  }
  EnforceMaximums(*this);
  for (size_t replica = 0; replica < members.size(); ++replica) CountMember(*this, replica);
}

std::optional<double> ClusterState::PriceOf(size_t replica) const {
  const std::optional<double>& launched_at = fleet.replicas[replica].price_per_hour;
  const int offering = members[replica].offering;
  return launched_at || offering == kNoOffering ? launched_at
                                                : offerings[offering].price_per_hour();
}

}  // namespace autoscaler::planner
