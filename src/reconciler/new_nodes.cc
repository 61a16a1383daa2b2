#include <utility>

#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// Merges two plans, because the work running on a node that has just joined has two readings:
// 1. Ray still lists it as pending too. Then `as_empty`, which counts the node as empty, is right.
// 2. It has left the queue. Then `as_reported` is right, and `as_empty` could use up a limit on
//    small nodes for the little that seems to be left.
// So only the launches that both plans call for are kept.
Plan WithCommonLaunches(Plan as_empty, Plan as_reported) {
  // Where a limit may bind, pacing has to see all the work that may still be queued.
  Plan& plan = as_reported.limit_may_bind ? as_reported : as_empty;
  const Plan& other = as_reported.limit_may_bind ? as_empty : as_reported;
  std::erase_if(plan.launch,
                [&](const auto& entry) { return !other.launch.contains(entry.first); });
  for (auto& [name, target] : plan.launch) {
    const LaunchTarget& second = other.launch.at(name);
    if (second.count < target.count) target = second;
  }
  return std::move(plan);
}

}  // namespace

// A task that has just started on a new node can still be listed as pending for about a second. If
// the queue has been empty since the node joined, what is pending now is new work.
std::set<std::string> JustJoined(const Round& round) {
  const State& state = round.state;
  std::set<std::string> ids;
  for (const auto& [id, node] : state.nodes) {
    const InstanceRecord& record = node.record;
    if (record.phase == Phase::kRunning && node.launched && node.joined_at > state.queue_empty_at &&
        round.seen_at() - node.joined_at < round.timing().demand_lag) {
      ids.insert(id);
    }
  }
  return ids;
}

Plan PlanAroundNewNodes(const State& state, const Policy& policy, const Snapshot& snapshot) {
  if (state.counted_empty.empty()) return MakePlan(policy, snapshot, state.fleet);
  Snapshot emptied = snapshot;
  for (const std::string& id : state.counted_empty) {
    for (const size_t raylet : state.nodes.at(id).live) {
      emptied.nodes[raylet].available = emptied.nodes[raylet].total;
    }
  }
  Plan plan = MakePlan(policy, emptied, state.fleet);
  if (!plan.launch.empty()) {
    plan = WithCommonLaunches(std::move(plan), MakePlan(policy, snapshot, state.fleet));
  }
  // This plan may underestimate the demand, so it must not cancel launches.
  std::erase_if(plan.terminate,
                [](const Removal& removal) { return removal.cause == RemovalCause::kNotNeeded; });
  return plan;
}

}  // namespace autoscaler::reconciler
