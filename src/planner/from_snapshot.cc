// What the reconciler would tell the planner, guessed from a snapshot alone.

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "autoscaler/planner.h"
#include "model/family.h"
#include "model/offering_ref.h"
#include "model/resource_kinds.h"

namespace autoscaler {
namespace {

// Finds the replica that each raylet belongs to. The hosts of a slice share an instance id or Ray's
// slice label; failing both, consecutive hosts are taken to form a slice.
class ReplicaFinder {
 public:
  ReplicaFinder(const Policy& policy, const Snapshot& snapshot) {
    by_instance_.reserve(snapshot.nodes.size());
    for (const NodeType& type : policy.node_types) {
      if (type.hosts_per_replica > 1) hosts_of_type_.emplace(type.name, type.hosts_per_replica);
    }
    for (const RayNode& node : snapshot.nodes) {
      if (!node.IsAlive() || !hosts_of_type_.contains(node.node_type)) continue;
      ++hosts_with_id_[node.instance_id];
    }
  }

  // Returns the index of the raylet's replica, or the size of `replicas` if it begins a new one.
  size_t Find(const RayNode& node, const std::vector<Replica>& replicas) {
    if (node.instance_id.empty()) return replicas.size();
    const auto [entry, added] = by_instance_.try_emplace(node.instance_id, replicas.size());
    const auto hosts = hosts_of_type_.find(node.node_type);
    if (!added || hosts == hosts_of_type_.end() || node.IsHead()) return entry->second;
    if (hosts_with_id_[node.instance_id] > 1) return entry->second;

    const auto label = node.labels.find("ray.io/tpu-slice-name");
    const absl::string_view slice =
        label == node.labels.end() ? absl::string_view() : label->second;
    size_t& open = by_slice_.try_emplace({node.node_type, slice}, replicas.size()).first->second;
    if (open < replicas.size() && std::ssize(replicas[open].nodes) >= hosts->second) {
      open = replicas.size();
    }
    entry->second = open;
    return open;
  }

 private:
  absl::flat_hash_map<absl::string_view, int> hosts_of_type_;
  absl::flat_hash_map<absl::string_view, int> hosts_with_id_;
  absl::flat_hash_map<absl::string_view, size_t> by_instance_;
  absl::flat_hash_map<std::pair<absl::string_view, absl::string_view>, size_t> by_slice_;
};

}  // namespace

Fleet FleetFromSnapshot(const Policy& policy, const Snapshot& snapshot) {
  Fleet fleet;
  fleet.replicas.reserve(snapshot.nodes.size());
  ReplicaFinder finder(policy, snapshot);
  // A fixed host's id is its instance id, and a family's offering shows in the labels.
  const bool lists_offerings = std::ranges::any_of(
      policy.node_types, [](const NodeType& type) { return !type.offerings.empty(); });
  for (size_t index = 0; index < snapshot.nodes.size(); ++index) {
    const RayNode& node = snapshot.nodes[index];
    const bool is_head = node.IsHead();
    const bool is_managed = is_head || (!node.instance_id.empty() && !node.node_type.empty());
    if (!node.IsAlive() || !is_managed) continue;
    const size_t found = finder.Find(node, fleet.replicas);
    if (found == fleet.replicas.size()) {
      const bool is_untyped = node.node_type.empty();
      fleet.replicas.push_back(
          {node.instance_id, is_untyped ? policy.head_node_type : node.node_type});
    }
    Replica& replica = fleet.replicas[found];
    replica.nodes.push_back(index);
    replica.is_head |= is_head;
    const NodeType* type = lists_offerings ? policy.FindType(node.node_type) : nullptr;
    if (type != nullptr && type->family) {
      replica.offering = FamilyOfferingIdIn(node.labels);
    } else if (type != nullptr && FindOffering(*type, node.instance_id) != nullptr) {
      replica.offering = node.instance_id;
    }
    if (node.status == NodeStatus::kDraining) replica.state = ReplicaState::kLeaving;
  }
  if (std::ranges::none_of(fleet.replicas, &Replica::is_head)) {
    const auto head = std::ranges::find(fleet.replicas, policy.head_node_type, &Replica::node_type);
    if (head != fleet.replicas.end()) head->is_head = true;
  }
  return fleet;
}

}  // namespace autoscaler
