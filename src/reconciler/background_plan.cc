// A plan for very many kinds of work takes seconds, so it is made on a copy of the state, on
// another thread. Meanwhile Steps go on with fresh snapshots, and run the passes that need no plan:
// notices, health, drains, terminations and setups. Only the Step that adopts a plan acts on one.
//
// The cluster moves on while the plan is made:
// 1. The policy or a backoff has changed. The plan is void, since it may buy what it must not.
// 2. Its snapshot has gone stale, or a node that it counted on has left. Its launches are made,
//    within the limits as they are now, but it takes no node out.
// 3. A node that it removes has joined, or has had work since. That node stays.

#include <algorithm>
#include <utility>

#include "reconciler/node_groups.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

std::string DoubtOfPlan(const Round& round, const State& then) {
  if (round.now - *then.snapshot_view.asked_at > round.timing().snapshot_max_age) {
    return "the plan took too long to remove nodes by";
  }
  const bool has_lost_node = std::ranges::any_of(then.nodes, [&](const auto& entry) {
    const auto now = round.state.nodes.find(entry.first);
    return !entry.second.IsLeaving() && (now == round.state.nodes.end() || now->second.IsLeaving());
  });
  return has_lost_node ? "another node left while the plan was made" : "";
}

bool HasChangedSince(const State& state, const State& then, const std::string& instance_id) {
  const auto before = then.nodes.find(instance_id);
  const auto now = state.nodes.find(instance_id);
  // A replica that was only requested has no node.
  if (before == then.nodes.end() || now == state.nodes.end()) return false;
  const Node& node = now->second;
  return node.record.phase_since != before->second.record.phase_since ||
         (then.IsIdle(before->second) &&
          node.occupancy.changed_at != before->second.occupancy.changed_at);
}

}  // namespace

size_t KindsOfWork(const Demand& demand) {
  return demand.requests.size() + demand.groups.size() + demand.floor.size();
}

void BeginBackgroundPlan(Round& round, Demand demand, State& state) {
  if (state.planning_since) return;
  state.planning_since = round.now;
  state.kinds_being_planned = KindsOfWork(demand);
  state.plan_is_overtaken = false;
  // The last plan and its demand are large, and are left out of the copy.
  Plan plan = std::exchange(state.plan, {});
  Demand planned = std::exchange(state.snapshot.demand, {});
  auto copy = std::make_shared<State>(state);
  state.plan = std::move(plan);
  state.snapshot.demand = std::move(planned);
  copy->snapshot.demand = std::move(demand);
  round.result.commands.emplace_back(PlanInBackground{std::move(copy)});
}

PlanFinished RunPlan(const PlanInBackground& command) {
  State& copy = *command.copy;
  Round round{copy, *copy.planning_since};
  TrimRequestOfRayData(copy.policy, copy.snapshot);
  MakeRoundPlan(round, /*supposed=*/{}, copy, copy);
  return {command.copy, std::move(round.result.events)};
}

bool AdoptPlan(Round& round, PlanFinished& finished, Views& views, DemandHistory& history,
               Decision& decision) {
  const State& state = round.state;
  State& then = *finished.copy;
  if (state.plan_is_overtaken || state.policy != then.policy || state.limits != then.limits ||
      state.backoffs != then.backoffs || state.avoided != then.avoided ||
      state.ray_session != then.ray_session) {
    return false;
  }
  std::erase_if(then.plan.terminate, [&](const Removal& removal) {
    return HasChangedSince(state, then, removal.instance_id);
  });
  then.doubt_of_plan = DoubtOfPlan(round, then);
  views.snapshot.demand = std::move(then.snapshot.demand);
  history = std::move(static_cast<DemandHistory&>(then));
  decision = std::move(static_cast<Decision&>(then));
  for (Event& event : finished.events) round.Emit(std::move(event));
  return true;
}

}  // namespace autoscaler::reconciler
