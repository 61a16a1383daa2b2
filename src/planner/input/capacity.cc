#include "planner/input/capacity.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "planner/input/selector_index.h"
#include "planner/input/unknowns.h"

namespace autoscaler::planner {
namespace {

// The dimensions of group sets come first, and every host has all that are for spreading. Of the
// later ones, a host has only a few if there are many.
int DenseDimensionsOf(const std::vector<Dimension>& dimensions) {
  constexpr int kCommonResources = 32;
  const int all = static_cast<int>(dimensions.size());
  int spread_end = all;
  while (spread_end > 0 && dimensions[spread_end - 1].kind != Dimension::Kind::kSpread)
    --spread_end;
  return std::min(all, spread_end + kCommonResources);
}

class CapacityBuilder {
 public:
  CapacityBuilder(const ClusterState& cluster, Basis basis, Workload& workload)
      : cluster_(cluster),
        basis_(basis),
        workload_(workload),
        empty_(workload.dense_dimensions),
        selectors_(workload.selectors) {
    for (int index = 0; index < std::ssize(workload.dimensions); ++index) {
      const auto& [name, kind] = workload.dimensions[index];
      if (kind == Dimension::Kind::kSpread) {
        empty_.Set(index, kSpreadTicks);
        spread_of_group_[name.text()].push_back(index);
      } else {
        if (kind == Dimension::Kind::kImplicit) empty_.Set(index, Amount::kTicksPerUnit);
        has_implicit_ |= kind == Dimension::Kind::kImplicit;
        dimension_of_.emplace(name, index);
      }
    }
    has_stuck_ = basis == Basis::kFreeRoom && std::ranges::any_of(workload.items, &Item::is_stuck);
  }

  void AddOfferings() {
    for (int index = 0; index < std::ssize(cluster_.offerings); ++index) {
      const OfferingInfo& offering = cluster_.offerings[index];
      const Resources resources = offering.HostResources();
      NodeTemplate node_template{empty_, empty_, offering.HasKnownResources()};
      SetAmounts(resources, node_template.first_host);
      SetAmounts(offering.type().first_host_resources, node_template.first_host);
      SetAmounts(resources, node_template.other_hosts);
      for (const auto& [name, kind] : workload_.dimensions) {
        node_template.is_unknown.push_back(kind != Dimension::Kind::kSpread &&
                                           IsResourceUnknown(offering, name.text()));
      }
      MatchSelectors(index, workload_.profiles.emplace_back(), node_template.at_best);
      workload_.templates.push_back(std::move(node_template));
    }
  }

  void AddRunningNodes() {
    const std::vector<RayNode>& nodes = cluster_.snapshot.nodes;
    // A raylet that belongs to no replica is never removed, so it counts as busy.
    const ReplicaInfo unmanaged{kNoOffering, NodeState::kBusy};
    std::vector<const ReplicaInfo*> member_of(nodes.size(), &unmanaged);
    for (size_t replica = 0; replica < cluster_.members.size(); ++replica) {
      for (const size_t node : cluster_.fleet.replicas[replica].nodes) {
        member_of[node] = &cluster_.members[replica];
      }
    }
    absl::flat_hash_map<Likeness, std::vector<size_t>> alike;
    Likeness likeness;
    for (size_t index = 0; index < nodes.size(); ++index) {
      const RayNode& node = nodes[index];
      const ReplicaInfo& member = *member_of[index];
      if (node.status == NodeStatus::kDead || node.status == NodeStatus::kDraining) continue;
      if (member.state == NodeState::kGone || member.state == NodeState::kBooting) continue;
      auto& [reluctance, offering, room, profile] = likeness;
      reluctance = ReluctanceToUse(member);
      offering = member.offering;
      SetRoom(node, room);
      profile = ProfileIndex(node, member.offering);
      alike[likeness].push_back(index);
    }
    AddInFillingOrder(alike, member_of);
  }

 private:
  // ReluctanceToUse, offering, room and profile. Nodes that agree in all four are merged.
  using Likeness = std::tuple<int, int, Room, int>;

  // A live node of the offering, or null.
  const RayNode* FindSibling(int offering) const {
    for (size_t replica = 0; replica < cluster_.members.size(); ++replica) {
      const std::vector<size_t>& nodes = cluster_.fleet.replicas[replica].nodes;
      if (cluster_.members[replica].offering == offering && !nodes.empty()) {
        return &cluster_.snapshot.nodes[nodes.front()];
      }
    }
    return nullptr;
  }

  void MatchSelectors(int index, Profile& for_sure, Profile& at_best) const {
    if (workload_.selectors.empty()) return;
    const OfferingInfo& offering = cluster_.offerings[index];
    const RayNode* sibling = FindSibling(index);
    const Labels labels = ExpectedLabels(offering, offering.FirstHostResources(), sibling);
    for (int number = 0; number < std::ssize(workload_.selectors); ++number) {
      const LabelSelector& selector = workload_.selectors[number];
      const SelectorMatch match = MatchOfNewNode(offering, labels, selector);
      if (sibling == nullptr ? match == SelectorMatch::kYes : Matches(selector, labels)) {
        for_sure.selectors.push_back(number);
      }
      if (match != SelectorMatch::kNo) at_best.selectors.push_back(number);
    }
  }

  void SetAmounts(const Resources& amounts, Room& room) const {
    for (const auto& [name, amount] : amounts) {
      const auto found = dimension_of_.find(name);
      if (found == dimension_of_.end()) continue;
      if (workload_.dimensions[found->second].kind == Dimension::Kind::kDevices) {
        room.SetDevices(found->second, amount.ticks());
      } else {
        room.Set(found->second, amount.ticks());
      }
    }
  }

  void SetRoom(const RayNode& node, Room& room) const {
    room = empty_;
    if (basis_ == Basis::kTotalCapacity) {
      SetAmounts(node.total, room);
      return;
    }
    if (has_implicit_) {
      // Ray may leave out of `available` what is used up.
      for (const auto& entry : node.total) {
        const auto found = dimension_of_.find(entry.first);
        if (found != dimension_of_.end()) room.Set(found->second, 0);
      }
    }
    SetAmounts(node.available, room);
    for (const std::string& group : node.group_ids) {
      const auto found = spread_of_group_.find(group);
      if (found == spread_of_group_.end()) continue;
      for (const int dimension : found->second) room.Set(dimension, 0);
    }
  }

  int ProfileIndex(const RayNode& node, int offering) {
    // Ray labels every node, so no labels means that the snapshot omits them: use the offering's.
    Profile profile = node.labels.empty() && offering != kNoOffering
                          ? workload_.profiles[offering]
                          : Profile{selectors_.MetBy(node.labels)};
    profile.is_partly_used =
        has_stuck_ && std::ranges::any_of(node.total, [&](const Resources::Entry& entry) {
          return node.available.Get(entry.first) < entry.second &&
                 entry.first.text() != "object_store_memory";
        });
    const auto [entry, added] =
        profile_index_.try_emplace(profile, static_cast<int>(workload_.profiles.size()));
    if (added) workload_.profiles.push_back(std::move(profile));
    return entry->second;
  }

  // Work planned onto an idle node prevents its removal, so nodes that stay anyway are used first.
  int ReluctanceToUse(const ReplicaInfo& member) const {
    if (member.state >= NodeState::kBusy) return 0;
    const OfferingInfo& info = cluster_.offerings[member.offering];
    if (cluster_.types[info.type_index].running <= info.type().min_workers) return 0;
    return member.state == NodeState::kIdle ? 1 : 2;
  }

  void AddInFillingOrder(absl::flat_hash_map<Likeness, std::vector<size_t>>& alike,
                         const std::vector<const ReplicaInfo*>& member_of) {
    std::vector<std::pair<const Likeness, std::vector<size_t>>*> order;
    order.reserve(alike.size());
    for (auto& entry : alike) order.push_back(&entry);
    std::ranges::sort(order, {}, [&](const auto* entry) {
      const auto& [reluctance, offering, room, profile] = entry->first;
      const OfferingInfo* info = offering == kNoOffering ? nullptr : &cluster_.offerings[offering];
      return std::tuple(reluctance, info && info->has_accelerator, info ? info->cost : 0, offering,
                        std::tie(room, workload_.profiles[profile]));
    });
    for (auto* entry : order) {
      const auto& [reluctance, offering, room, profile] = entry->first;
      std::vector<size_t>& nodes = entry->second;
      if (reluctance > 0) {
        // The hosts of one replica stay together.
        std::ranges::stable_sort(nodes, {}, [&](size_t node) {
          return std::pair(member_of[node]->idle_for, member_of[node]);
        });
      }
      workload_.running.push_back({.is_running = true,
                                   .offering = offering,
                                   .profile = profile,
                                   .first = std::ssize(workload_.nodes),
                                   .count = std::ssize(nodes),
                                   .room = room});
      workload_.nodes.insert(workload_.nodes.end(), nodes.begin(), nodes.end());
    }
  }

  const ClusterState& cluster_;
  Basis basis_;
  Workload& workload_;
  Room empty_;
  SelectorIndex selectors_;
  absl::flat_hash_map<ResourceName, int> dimension_of_;
  absl::flat_hash_map<absl::string_view, std::vector<int>> spread_of_group_;
  std::map<Profile, int> profile_index_;
  bool has_implicit_ = false;
  bool has_stuck_ = false;
};

}  // namespace

void AddCapacity(const ClusterState& cluster, Basis basis, Workload& workload) {
  workload.dense_dimensions = DenseDimensionsOf(workload.dimensions);
  CapacityBuilder builder(cluster, basis, workload);
  builder.AddOfferings();
  builder.AddRunningNodes();
}

}  // namespace autoscaler::planner
