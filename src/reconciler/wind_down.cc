// Which nodes are cordoned, so that new work goes to the nodes that stay anyway.

#include <algorithm>
#include <tuple>
#include <utility>

#include "model/resource_kinds.h"
#include "reconciler/eligibility.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// Each cordon costs a few calls a second.
constexpr size_t kMostCordons = 256;

// Nodes that can stand in for each other: the same names of resources, and the same user's labels.
using NodeClass = std::pair<std::vector<ResourceName>, Labels>;

struct Ranked {
  Node* node;
  const RayNode* raylet;
  const NodeType* type;
  bool is_due;
  bool must_stay_open;
  // Work that has run for a while is likely to keep the node for longer.
  bool has_long_work;
  // With long work: the node's price for each accelerator, or its whole price if it has none.
  double unit_price;
};

NodeClass ClassOf(const Ranked& ranked) {
  NodeClass found;
  for (const auto& [name, amount] : ranked.raylet->total) {
    if (!amount.IsZero() && IsTypeResource(name.text())) found.first.push_back(name);
  }
  for (const auto& label : ranked.type->labels) {
    if (!label.first.starts_with("ray.io/")) found.second.insert(label);
  }
  return found;
}

// Whether the node has work that does not end by itself, or that we know nothing of.
bool HasLastingWork(const State& state, const Node& node) {
  const Occupancy& occupancy = node.occupancy;
  if (state.IsIdle(node)) return occupancy.Has(OccupantKind::kDriver);
  if (!occupancy.error.ok() || occupancy.surveyed_at == absl::InfinitePast()) return true;
  return occupancy.Has(OccupantKind::kActor) || occupancy.Has(OccupantKind::kGroup) ||
         occupancy.Has(OccupantKind::kDriver);
}

double UnitPrice(const Node& node, const RayNode& raylet) {
  double devices = 0;
  for (const auto& [name, amount] : raylet.total) {
    if (IsAccelerator(name.text())) devices += amount.ToDouble();
  }
  return node.record.launched_as.price_per_hour.value_or(0) / std::max(1.0, devices);
}

// The nodes that should get new work come first: those that stay anyway, then those with long work,
// then the rest. Within each, priority counts before price.
std::vector<Ranked> RankNodes(const Round& round, Inventory& inventory) {
  const State& state = round.state;
  const auto for_floor = NodesForFloor(state);
  std::vector<Ranked> ranking;
  for (auto& [id, node] : inventory.nodes) {
    const RayNode* raylet = state.OnlyRaylet(node);
    const NodeType* type = state.policy.FindType(node.record.node_type);
    if (raylet == nullptr || type == nullptr ||
        FindReplacement(state.replacements, node) != nullptr) {
      continue;
    }
    absl::Duration oldest;
    for (const Occupant& one : node.occupancy.occupants) {
      oldest = std::max(oldest, round.now - one.started_at);
    }
    const bool is_due =
        DueOf(state, node, round.now) && RollOutHold(state, node.record.Key(), round.now).empty();
    const bool must_stay_open =
        ConsolidationOf(state, node) == Consolidation::kNone || IsNewNode(state, node) ||
        (!is_due &&
         (HasLastingWork(state, node) || !CostsMoney(state, node) || for_floor.contains(id)));
    const bool has_long_work = oldest >= Patience(*type) && oldest > absl::ZeroDuration();
    ranking.push_back({&node, raylet, type, is_due, must_stay_open, has_long_work,
                       has_long_work && !must_stay_open ? UnitPrice(node, *raylet) : 0});
  }
  std::ranges::stable_sort(
      std::ranges::stable_partition(ranking, &Ranked::must_stay_open), {}, [&](const Ranked& one) {
        return std::tuple(one.is_due, !one.has_long_work, -one.type->priority, one.unit_price,
                          one.node->record.launched_as.price_per_hour, one.raylet->total.Get("CPU"),
                          one.node->wind_down.spare_since.has_value(), one.raylet->idle_for);
      });
  return ranking;
}

// A node winds down once the open nodes before it in the ranking have had room for its work for a
// while. The first of each class stays open, and so do as many as the minimums ask for.
void ChooseWindingDown(const Round& round, Inventory& inventory, Consolidating& consolidating) {
  const Policy& policy = round.state.policy;
  std::map<NodeClass, std::map<ResourceName, double>> free_by_class;
  std::map<const NodeType*, int64_t> open_by_type;
  int64_t open = 0;
  size_t rank = 0;
  consolidating.winding_down.clear();
  const std::vector<Ranked> ranking = RankNodes(round, inventory);
  const bool has_choice = !std::ranges::all_of(ranking, &Ranked::must_stay_open);
  for (const Ranked& one : ranking) {
    WindDown& wind_down = one.node->wind_down;
    wind_down.rank = rank++;
    if (!has_choice) wind_down.spare_since.reset();
    if (!has_choice) continue;
    const auto [entry, is_first] = free_by_class.try_emplace(ClassOf(one));
    std::map<ResourceName, double>& free = entry->second;
    const Resources held = one.must_stay_open ? Resources() : HeldByWork(*one.raylet);
    const bool is_for_minimum =
        open < policy.min_workers || open_by_type[one.type] < one.type->min_workers;
    const bool has_room = std::ranges::all_of(
        held, [&](const auto& need) { return need.second.ToDouble() <= free[need.first]; });
    // An idle node that is due has nothing to wind down, and waits for its turn.
    const bool must_empty = one.is_due && one.raylet->status != NodeStatus::kIdle;
    const bool is_spare =
        !one.must_stay_open && !is_first && (must_empty || (has_room && !is_for_minimum));
    if (!is_spare) {
      wind_down.spare_since.reset();
      for (const auto& [name, amount] : one.raylet->available) free[name] += amount.ToDouble();
      open += one.node->is_head ? 0 : 1;
      open_by_type[one.type] += one.node->is_head ? 0 : 1;
      continue;
    }
    for (const auto& [name, amount] : held) free[name] -= amount.ToDouble();
    wind_down.spare_since = wind_down.spare_since.value_or(round.now);
    if (round.now - std::max(*wind_down.spare_since, wind_down.wanted_at) >= Patience(*one.type)) {
      consolidating.winding_down.insert(one.node->record.id);
    }
  }
}

// Takes out of `closed` the nodes that waiting work has a use for. At first only as many are opened
// as the work needs beyond the open nodes' room. If it still waits then, all are that could hold
// it.
void OpenForWaitingWork(const Round& round, std::vector<Node*>& closed) {
  const State& state = round.state;
  const auto open_if = [&](const auto& is_wanted) {
    std::erase_if(closed, [&](Node* node) {
      if (!is_wanted(*state.OnlyRaylet(*node))) return false;
      node->wind_down.wanted_at = round.now;
      return true;
    });
  };
  const Demand& demand = state.snapshot.demand;
  for (const Group& group : demand.groups) {
    for (const Shape* bundle : ShapesOf(demand, {DemandKind::kGroup, group.index})) {
      open_if([&](const RayNode& raylet) { return consolidation::MayFit(raylet, *bundle); });
    }
    if (closed.empty()) return;
  }
  for (const Request& request : demand.requests) {
    const auto room_on = [&](const RayNode& raylet) -> int64_t {
      return consolidation::MayFit(raylet, request.shape)
                 ? consolidation::UnitsThatFit(raylet.available, request.shape.resources)
                 : 0;
    };
    if (std::ranges::none_of(
            closed, [&](const Node* node) { return room_on(*state.OnlyRaylet(*node)) > 0; })) {
      continue;
    }
    const auto queue = state.queues.find(request.shape);
    const bool has_waited = queue == state.queues.end() ||
                            round.seen_at() - queue->second.since >= round.timing().demand_lag;
    int64_t left = request.count;
    for (const RayNode& raylet : state.snapshot.nodes) {
      if (has_waited || left <= 0) break;
      if (raylet.status <= NodeStatus::kIdle && !raylet.is_cordoned) left -= room_on(raylet);
    }
    // Work that needs no accelerator gets a node that has one last.
    for (const bool is_last_resort : {false, true}) {
      open_if([&](const RayNode& raylet) {
        const bool wastes =
            HasAccelerator(raylet.total) && !HasAccelerator(request.shape.resources);
        const int64_t room = room_on(raylet);
        if (room == 0 || wastes != is_last_resort || (left <= 0 && !has_waited)) return false;
        left -= raylet.is_cordoned ? room : 0;
        return true;
      });
    }
  }
}

// Waiting work does not open these: a node that kept getting placement groups would never go.
void CordonNodesThatAwaitDrain(const State& state, std::set<std::string>& cordons) {
  for (const auto& [id, node] : state.nodes) {
    if (!LetsWorkFinish(node) || !AwaitsDrain(state, node)) continue;
    for (const size_t index : node.live) {
      const RayNode& raylet = state.snapshot.nodes[index];
      const bool has_cpus = !raylet.total.Get("CPU").IsZero();
      if (has_cpus && cordons.size() < 2 * kMostCordons) cordons.insert(raylet.node_id);
    }
  }
}

absl::Duration ChoiceInterval(const State& state) {
  absl::Duration shortest = absl::InfiniteDuration();
  for (const NodeType& type : state.policy.node_types) {
    if (type.consolidation != Consolidation::kNone && type.max_workers > 0) {
      shortest = std::min(shortest, Patience(type) / 3);
    }
  }
  return std::max(std::min(shortest, absl::Seconds(10)),
                  absl::Milliseconds(200) + absl::Milliseconds(50) * state.nodes.size());
}

}  // namespace

void ChooseCordons(const Round& round, Inventory& inventory, Consolidating& consolidating) {
  const State& state = round.state;
  if (round.now - state.wound_at >= ChoiceInterval(state)) {
    consolidating.wound_at = round.now;
    ChooseWindingDown(round, inventory, consolidating);
  }
  const std::optional<ActorBatch>& batch = state.evacuation.batch;
  std::set<std::string> ids = state.winding_down;
  for (const Replacement& replacement : state.replacements) {
    ids.insert(replacement.nodes.begin(), replacement.nodes.end());
    for (const std::string& id : replacement.new_nodes) ids.erase(id);
  }
  if (batch) ids.insert(batch->to_cordon.begin(), batch->to_cordon.end());
  if (batch) ids.erase(batch->to);

  std::vector<Node*> closed;
  for (const std::string& id : ids) {
    const auto found = inventory.nodes.find(id);
    if (found == inventory.nodes.end()) continue;
    Node& node = found->second;
    const RayNode* raylet = state.OnlyRaylet(node);
    if (raylet != nullptr && !raylet->total.Get("CPU").IsZero() &&
        ConsolidationOf(state, node) != Consolidation::kNone) {
      closed.push_back(&node);
    }
  }
  std::ranges::stable_sort(closed, {}, [&](const Node* node) {
    return std::pair(FindReplacement(state.replacements, *node) != nullptr, node->wind_down.rank);
  });
  if (closed.size() > kMostCordons) closed.erase(closed.begin(), closed.end() - kMostCordons);
  if (!closed.empty()) OpenForWaitingWork(round, closed);
  std::erase_if(consolidating.winding_down, [&](const std::string& id) {
    const auto found = state.nodes.find(id);
    return found == state.nodes.end() || found->second.wind_down.wanted_at == round.now;
  });
  consolidating.cordons.clear();
  for (const Node* node : closed) consolidating.cordons.insert(state.OnlyRaylet(*node)->node_id);
  CordonNodesThatAwaitDrain(state, consolidating.cordons);
}

}  // namespace autoscaler::reconciler
