#include <utility>

#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// If the work on the new nodes is not in the queue any more, they have none of the room that the
// plan counts on, and it would spend a limit on small nodes for what seems to be left. So only what
// both views call for is launched.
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
    if (record.phase == Phase::kRunning && node.launched &&
        record.phase_since > state.queue_empty_at &&
        round.seen_at() - record.phase_since < round.timing().demand_lag) {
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
  // It errs toward launching too little, which is no ground to cancel.
  std::erase_if(plan.terminate,
                [](const Removal& removal) { return removal.cause == RemovalCause::kNotNeeded; });
  return plan;
}

}  // namespace autoscaler::reconciler
