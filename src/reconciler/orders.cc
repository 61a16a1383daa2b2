#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/causes.h"
#include "reconciler/eligibility.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

std::string ReasonOf(const DrainOrder& order) {
  return order.as_outdated ? "it is outdated, and the operator asked" : "the operator asked";
}

// For a node whose turn comes now.
std::optional<absl::Time> DeadlineOf(const Round& round, const DrainOrder& order) {
  if (!order.deadline) return std::nullopt;
  return (order.as_outdated ? round.now : order.asked_at) + *order.deadline;
}

// The order replaces whatever the node was leaving for. A deadline may so be set, moved or lifted.
void TakeOver(Round& round, const DrainOrder& order, Node& node) {
  InstanceRecord& record = node.record;
  const bool is_ordered = record.cause == RemovalCause::kOperator;
  if (record.cause == RemovalCause::kPreempted) return;
  if (order.as_outdated && !is_ordered &&
      (!order.deadline || round.state.pause || !IsOutdated(round.state, node))) {
    return;
  }
  // After a restart, an order that waited for its turn keeps the deadline that it got then.
  const bool is_new =
      std::exchange(node.ordered_at, order.asked_at).value_or(order.asked_at) != order.asked_at;
  const bool has_its_deadline = order.as_outdated && is_ordered && !is_new && record.drain_deadline;
  const InstanceRecord before = record;
  record.cause = RemovalCause::kOperator;
  record.reason = ReasonOf(order);
  if (record.phase == Phase::kDraining && !(order.deadline && has_its_deadline)) {
    record.drain_deadline = DeadlineOf(round, order);
  }
  round.needs_save |= record != before;
}

// A node's turn lasts until it has gone and the nodes that take its place have joined.
int64_t TurnsLeft(const Round& round) {
  const State& state = round.state;
  int64_t leaving = 0;
  int64_t coming = 0;
  for (const auto& [id, node] : state.nodes) {
    leaving += node.record.cause == RemovalCause::kOperator ? 1 : 0;
    if (node.record.phase == Phase::kBooting && !node.is_head) ++coming;
  }
  for (const auto& [id, launch] : state.launches) coming += launch.Outstanding();
  return DisruptionsLeft(round) - std::max(leaving, coming);
}

std::string ObstacleToTurn(const Round& round, const Node& node, int64_t turns_left) {
  if (round.state.pause) return kPausedHold;
  std::string hold = RollOutHold(round.state, node.record.Key(), round.now);
  if (!hold.empty() || turns_left > 0) return hold;
  return "nodes go a few at a time, each once the new nodes have joined";
}

}  // namespace

void FollowPause(Round& round, OperatorOrders& orders) {
  std::optional<Pause> pause = orders.controls.pause;
  if (pause && !pause->IsInForce(round.now)) pause.reset();
  if (std::exchange(orders.pause, pause) == pause) return;
  if (!pause) return round.Emit({.kind = EventKind::kResumed, .message = "Scaling has resumed"});
  round.Emit({.kind = EventKind::kPaused,
              .message = absl::StrCat(
                  "The operator has paused ", pause->removals_only ? "removals" : "scaling",
                  pause->until ? " until " + round.state.WallTime(*pause->until) : "")});
}

bool IsHeldByPause(const State& state, std::optional<RemovalCause> cause) {
  return state.pause && !(cause && RulesOf(*cause).ignores_pause);
}

void DrainAsOrdered(Round& round, Inventory& inventory) {
  const State& state = round.state;
  if (state.controls.drains.empty()) return;
  int64_t turns_left = TurnsLeft(round);
  for (const auto& [id, order] : state.controls.drains) {
    const auto found = inventory.nodes.find(id);
    if (found == inventory.nodes.end()) continue;
    Node& node = found->second;
    if (node.is_head || node.record.created_at > order.asked_at) continue;
    if (node.record.phase >= Phase::kDraining) {
      TakeOver(round, order, node);
      continue;
    }
    const Disruption disruption{
        RemovalCause::kOperator, ReasonOf(order), {&node}, {}, DeadlineOf(round, order)};
    if (order.as_outdated) {
      if (!IsOutdated(state, node)) continue;
      if (std::string obstacle = ObstacleToTurn(round, node, turns_left); !obstacle.empty()) {
        node.passed_over = {disruption.cause, disruption.reason, std::move(obstacle)};
        continue;
      }
      --turns_left;
    }
    node.ordered_at = order.asked_at;
    Disrupt(round, disruption);
  }
}

}  // namespace autoscaler::reconciler
