#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

class NodeIndex {
 public:
  explicit NodeIndex(Inventory& inventory) : inventory_(inventory) {
    by_id_.reserve(inventory.nodes.size());
    for (auto& [id, node] : inventory.nodes) {
      by_id_[id] = &node;
      for (const Host& host : node.instance.hosts) {
        if (!host.id.empty()) by_id_[host.id] = &node;
      }
    }
  }

  // Only Ray's v1 autoscaler starts nodes without an instance id. Addresses are reused, so a dead
  // raylet's address says nothing about who has it now.
  Node* Find(const RayNode& raylet) {
    if (!raylet.instance_id.empty()) return Lookup(by_id_, raylet.instance_id);
    return raylet.IsAlive() ? AtAddress(raylet.ip) : nullptr;
  }

  Node* AtAddress(absl::string_view ip) {
    if (!by_ip_) by_ip_ = IndexAddresses();
    return Lookup(*by_ip_, ip);
  }

 private:
  using Map = absl::flat_hash_map<absl::string_view, Node*>;

  static Node* Lookup(const Map& map, absl::string_view key) {
    const auto found = map.find(key);
    return found == map.end() ? nullptr : found->second;
  }

  Map IndexAddresses() const {
    Map by_ip;
    for (auto& [id, node] : inventory_.nodes) {
      if (node.released) continue;
      for (const Host& host : node.instance.hosts) {
        if (!host.internal_ip.empty()) by_ip[host.internal_ip] = &node;
        if (!host.external_ip.empty()) by_ip.try_emplace(host.external_ip, &node);
      }
    }
    return by_ip;
  }

  Inventory& inventory_;
  Map by_id_;
  // Built on first use, since most rounds match every raylet by id.
  std::optional<Map> by_ip_;
};

// Whether a raylet that is already dead when the node is first matched may predate this boot.
bool MayHaveFormerRaylets(const State& state, const Node& node) {
  return node.record.phase == Phase::kBooting &&
         (node.launched || state.settings.provider.needs_bootstrap);
}

// Dead, or draining and empty. A draining raylet that still has work may belong to this boot.
bool IsDeadOrDrained(const RayNode& raylet) { return !raylet.IsAlive() || HasDrained(raylet); }

void NoteUnclaimed(Round& round, const std::vector<const RayNode*>& unclaimed, Views& views) {
  const auto anonymous = std::ranges::find_if(unclaimed, [](const RayNode* raylet) {
    return raylet->instance_id.empty() && !raylet->IsHead();
  });
  const bool had_one = std::exchange(views.has_anonymous_raylet, anonymous != unclaimed.end());
  if (views.has_anonymous_raylet && !had_one) {
    round.Emit({.kind = EventKind::kWarning,
                .message = absl::StrCat(
                    "The raylet at ", (*anonymous)->ip,
                    " matches no instance; adopted machines that it may be on are left alone")});
  }
  std::set<std::string> ids;
  for (const RayNode* raylet : unclaimed) {
    ids.insert(raylet->node_id);
    if (!views.unclaimed_raylets.contains(raylet->node_id)) views.newest_unclaimed_at = round.now;
  }
  views.unclaimed_raylets = std::move(ids);
}

// Seen through another cluster's GCS, all our workers would look lost.
std::string DescribeWrongHead(const State& state, NodeIndex& index) {
  const Node* ours = state.Head();
  if (ours == nullptr || !ours->live.empty()) return "";
  for (const RayNode& raylet : state.snapshot.nodes) {
    if (!raylet.IsAlive() || raylet.instance_id.empty() || !raylet.IsHead()) continue;
    if (index.AtAddress(raylet.ip) == ours) return "";
    return absl::StrCat("this GCS belongs to the head ", raylet.instance_id, ", but ours is ",
                        ours->record.id);
  }
  return "";
}

// Whether the node may have joined the previous Ray session, perhaps after our last snapshot of it.
bool MayHaveJoined(const State& state, const Node& node) {
  if (node.record.phase == Phase::kRunning) return true;
  return state.settings.provider.needs_bootstrap ? node.setup_ended_at.has_value()
                                                 : node.instance.running;
}

void RecordNewSession(Round& round, Views& views, Inventory& inventory) {
  const State& state = round.state;
  const std::string& session = state.snapshot.session_name;
  if (session == state.ray_session) return;
  if (!state.ray_session.empty()) {
    round.Emit({.kind = EventKind::kWarning, .message = "Ray was restarted on the head"});
    for (auto& [id, node] : inventory.nodes) {
      node.orphaned = !node.is_head && node.live.empty() && MayHaveJoined(state, node);
    }
  }
  views.ray_session = session;
  round.needs_save = true;
}

}  // namespace

std::optional<Demand> Apply(Round& round, SnapshotTaken input, Views& views, Decision& decision,
                            BackgroundPlanning& background) {
  const State& state = round.state;
  if (!UpdateView(round, views.snapshot_view, input.asked_at, input.snapshot.status(),
                  "Ray's GCS")) {
    return std::nullopt;
  }
  if (!input.other_autoscaler.empty() && input.other_autoscaler != state.other_autoscaler) {
    round.Emit({.kind = EventKind::kWarning,
                .message = absl::StrCat("Changing nothing: ", input.other_autoscaler)});
  }
  const std::vector<std::string>& problems = input.snapshot->problems;
  if (!problems.empty() && state.snapshot.problems.empty()) {
    round.Emit({.kind = EventKind::kWarning,
                .message = absl::StrCat("Ignoring what Ray reports amiss: ", problems.front())});
  }
  views.other_autoscaler = std::move(input.other_autoscaler);
  Demand planned = std::move(views.snapshot.demand);
  round.result.replaced_raylets = std::move(views.snapshot.nodes);
  views.snapshot = *std::move(input.snapshot);
  background.plans_in_background =
      KindsOfWork(state.snapshot.demand) >= state.settings.background_plans_from;
  if (state.plans_in_background) return std::exchange(views.snapshot.demand, std::move(planned));
  background.plan_is_overtaken = true;
  // The fleet and the plan point into the snapshot that they were made from.
  decision.fleet = {};
  decision.plan = {};
  return std::nullopt;
}

void MatchRaylets(Round& round, Views& views, Inventory& inventory) {
  const State& state = round.state;
  if (!state.snapshot_view.asked_at || !state.listing_view.asked_at) return;
  for (auto& [id, node] : inventory.nodes) {
    node.live.clear();
    node.has_dead_raylet = node.was_drained = false;
    node.death_reason.clear();
  }
  NodeIndex index(inventory);
  absl::flat_hash_map<Node*, std::set<std::string>> former;
  std::vector<const RayNode*> unclaimed;
  for (size_t i = 0; i < state.snapshot.nodes.size(); ++i) {
    const RayNode& raylet = state.snapshot.nodes[i];
    Node* node = index.Find(raylet);
    if (node == nullptr) {
      if (raylet.IsAlive()) unclaimed.push_back(&raylet);
      continue;
    }
    if (node->former_raylets) {
      if (node->former_raylets->contains(raylet.node_id)) continue;
    } else if (IsDeadOrDrained(raylet) && MayHaveFormerRaylets(state, *node)) {
      former[node].insert(raylet.node_id);
      continue;
    }
    if (raylet.IsAlive()) {
      node->live.push_back(i);
    } else {
      node->has_dead_raylet = true;
      node->was_drained = raylet.was_drained;
      node->death_reason = raylet.death_reason;
    }
  }
  for (auto& [id, node] : inventory.nodes) {
    if (!node.former_raylets) node.former_raylets = std::move(former[&node]);
  }
  NoteUnclaimed(round, unclaimed, views);
  views.wrong_head = DescribeWrongHead(state, index);
  if (state.wrong_head.empty()) RecordNewSession(round, views, inventory);
}

bool HasDrained(const RayNode& raylet) {
  return raylet.status == NodeStatus::kDraining && raylet.available == raylet.total &&
         raylet.activity.empty();
}

bool MayHaveUnclaimedRaylet(const State& state, const Node& node) {
  return !node.instance.running && !state.unclaimed_raylets.empty() &&
         state.listing_view.asked_at <=
             state.newest_unclaimed_at + state.settings.provider.listing_lag;
}

bool MayHaveAnonymousRaylet(const State& state, const Node& node) {
  const InstanceRecord& record = node.record;
  return state.has_anonymous_raylet && record.phase == Phase::kBooting &&
         record.phase_since == record.created_at && node.setup_job == 0 &&
         node.instance.Tag(tag::kNodeStatus) == tag::kUpToDate;
}

int HostCount(const State& state, const Node& node) {
  // Trust the listed hosts over hosts_per_replica, which may have been edited since the launch.
  const int listed = static_cast<int>(node.instance.hosts.size());
  if (node.instance.running && listed > 0) return listed;
  const NodeType* type = state.policy.FindType(node.record.node_type);
  return std::max(listed, type == nullptr ? 1 : type->hosts_per_replica);
}

}  // namespace autoscaler::reconciler
