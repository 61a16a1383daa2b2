#include <utility>

#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

// Work that a new node has just taken can show both as running there and as still queued
// elsewhere. Planning with such a node empty counts that work once.
std::set<std::string> JustJoined(const Round& round) {
  const State& state = round.state;
  std::set<std::string> ids;
  for (const auto& [id, machine] : state.machines) {
    const InstanceRecord& record = machine.record;
    if (record.phase == Phase::kRunning && machine.launched &&
        record.phase_since > state.queue_empty_at &&
        *state.snapshot_view.asked_at - record.phase_since < round.timing().demand_lag) {
      ids.insert(id);
    }
  }
  return ids;
}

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

Plan PlanWithNewNodesEmpty(const State& state, const Snapshot& snapshot) {
  Snapshot emptied = snapshot;
  for (const std::string& id : state.counted_empty) {
    for (const size_t node : state.machines.at(id).live) {
      emptied.nodes[node].available = emptied.nodes[node].total;
    }
  }
  Plan plan = MakePlan(state.policy, emptied, state.fleet);
  if (!plan.launch.empty()) {
    plan = WithCommonLaunches(std::move(plan), MakePlan(state.policy, snapshot, state.fleet));
  }
  // It errs toward launching too little, which is no ground to cancel.
  std::erase_if(plan.terminate,
                [](const Removal& removal) { return removal.cause == RemovalCause::kNotNeeded; });
  return plan;
}

}  // namespace

Plan PlanAroundNewNodes(Round& round, const Snapshot& snapshot) {
  State& state = round.state;
  const Demand& demand = state.snapshot.demand;
  if (demand.requests.empty() && demand.groups.empty()) state.queue_empty_at = round.now;
  state.counted_empty = JustJoined(round);
  return state.counted_empty.empty() ? MakePlan(state.policy, snapshot, state.fleet)
                                     : PlanWithNewNodesEmpty(state, snapshot);
}

}  // namespace autoscaler::reconciler
