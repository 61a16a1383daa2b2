#include "model/resource_kinds.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// The entries of demand that the plan put on nodes that are already running.
std::set<DemandRef> FittedOnRunningNodes(const Plan& plan) {
  std::set<DemandRef> fitted;
  for (const Placement& placement : plan.placements) {
    if (placement.instance_ids.empty() || placement.booting) continue;
    for (const Holding& holding : placement.holds) fitted.insert(holding.demand);
  }
  return fitted;
}

}  // namespace

void TrackWaitingShapes(const Round& round, DemandHistory& history) {
  const State& state = round.state;
  const absl::Time seen_at = round.seen_at();
  const std::set<DemandRef> fitted = FittedOnRunningNodes(state.plan);
  std::map<Shape, WaitingShape> waiting;
  const auto note = [&](const Request& request, DemandRef demand) {
    // Only accelerators can fragment: two half-free GPUs are reported as one free GPU.
    if (!HasAccelerator(request.shape.resources)) return;
    const auto before = history.waiting_shapes.find(request.shape);
    const bool was_stuck = before != history.waiting_shapes.end() && before->second.stuck;
    if (!was_stuck && !fitted.contains(demand)) return;
    waiting.try_emplace(request.shape, seen_at, 0, was_stuck).first->second.count += request.count;
  };
  for (const Request& request : state.snapshot.demand.requests) {
    note(request, {DemandKind::kRequest, request.index});
  }
  for (const Group& group : state.snapshot.demand.groups) {
    if (group.alternatives.empty()) continue;
    for (const Request& bundle : group.alternatives.front()) {
      note(bundle, {DemandKind::kGroup, group.index});
    }
  }
  for (auto& [shape, current] : waiting) {
    const auto before = history.waiting_shapes.find(shape);
    // A queue that gets shorter is moving.
    if (before == history.waiting_shapes.end() || current.count < before->second.count) continue;
    current.since = before->second.since;
    current.stuck = current.stuck || seen_at - current.since >= round.timing().stuck_demand;
  }
  history.waiting_shapes = std::move(waiting);
}

}  // namespace autoscaler::reconciler
