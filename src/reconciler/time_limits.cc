#include "reconciler/time_limits.h"

#include <algorithm>

#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// How long the old node's tasks have to finish, if its replacement comes as fast as it did itself.
constexpr absl::Duration kTimeToHandOver = absl::Minutes(10);
constexpr absl::Duration kLastMoment = absl::Minutes(5);

// How long before its time limit a node's replacement is launched.
absl::Duration LeadTime(const Node& node) {
  const absl::Time joined_at = std::max(node.joined_at, node.record.created_at);
  return std::min((*node.instance.ends_at - joined_at) / 2,
                  kTimeToHandOver + (joined_at - node.record.created_at));
}

bool MinimumsNeed(const Round& round, const Node& node) {
  const State& state = round.state;
  const NodeType* type = state.policy.FindType(node.record.node_type);
  int64_t lacking = state.policy.min_workers;
  int64_t lacking_of_type = type == nullptr ? 0 : type->min_workers;
  for (const auto& [id, other] : state.nodes) {
    if (other.is_head || other.record.phase != Phase::kRunning || IsExpiring(other, round.now)) {
      continue;
    }
    --lacking;
    if (other.record.node_type == node.record.node_type) --lacking_of_type;
  }
  return lacking > 0 || lacking_of_type > 0;
}

// Whether the node's work, or a request for resources, has no place on the nodes that stay.
bool WorkNeeds(const State& state, const Node& node) {
  const auto is_its_work = [&](DemandRef demand) {
    return demand.kind == DemandKind::kFloor || std::ranges::any_of(node.live, [&](size_t raylet) {
             const auto work = state.displaced.find(state.snapshot.nodes[raylet].node_id);
             return work != state.displaced.end() &&
                    demand == DemandRef{DemandKind::kRequest, work->second.request.index};
           });
  };
  return std::ranges::any_of(state.plan.unplaced, is_its_work, &Unplaced::demand) ||
         std::ranges::any_of(state.plan.placements, [&](const Placement& placement) {
           return (placement.booting || placement.new_nodes > 0) &&
                  std::ranges::any_of(placement.holds, is_its_work, &Holding::demand);
         });
}

// Empty if the node may be drained now.
std::string ObstacleToExpiry(const Round& round, const Node& node) {
  const State& state = round.state;
  if (*node.instance.ends_at - round.now <= std::min(LeadTime(node) / 3, kLastMoment)) return "";
  // A draining raylet starts no task inside its own bundles.
  if (state.HoldsBundles(node)) return "its placement group can use it until just before then";
  if (!MinimumsNeed(round, node) && !WorkNeeds(state, node)) return "";
  const auto held = state.held_launches.find(node.record.node_type);
  if (held == state.held_launches.end() || !held->second.awaits_release) {
    return "its replacement must join first";
  }
  return state.IsIdle(node) ? "" : "the limits leave no room for a replacement beside it";
}

}  // namespace

bool IsExpiring(const Node& node, absl::Time now) {
  return node.instance.ends_at && !node.is_head && node.record.phase != Phase::kBooting &&
         *node.instance.ends_at - now <= LeadTime(node);
}

void DisruptExpiring(Round& round, Inventory& inventory) {
  for (auto& [id, node] : inventory.nodes) {
    // A plan from before the node was due has found no place for its work.
    if (!IsExpiring(node, round.state.planned_at) || node.IsLeaving()) continue;
    std::string reason = absl::FormatTime("its time limit ends at %H:%M:%S UTC",
                                          *node.instance.ends_at + round.state.wall_clock_offset,
                                          absl::UTCTimeZone());
    if (std::string obstacle = ObstacleToExpiry(round, node); !obstacle.empty()) {
      node.passed_over = {RemovalCause::kPreempted, std::move(reason), std::move(obstacle)};
    } else {
      Disrupt(round, {RemovalCause::kPreempted, std::move(reason), {&node}});
    }
  }
}

}  // namespace autoscaler::reconciler
