#include <algorithm>

#include "absl/strings/str_cat.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

Replica AsReplica(const Machine& machine) {
  const InstanceRecord& record = machine.record;
  return {.instance_id = record.id,
          .node_type = record.node_type,
          .state = machine.IsLeaving()               ? ReplicaState::kLeaving
                   : record.phase == Phase::kBooting ? ReplicaState::kBooting
                                                     : ReplicaState::kRunning,
          .is_head = machine.is_head,
          .nodes = machine.live,
          .price_per_hour = record.launched_as.price_per_hour};
}

Fleet FleetOf(const State& state, absl::Time now) {
  Fleet fleet;
  std::vector<const Machine*> booting;
  for (const auto& [id, machine] : state.machines) {
    if (machine.record.phase == Phase::kBooting) {
      booting.push_back(&machine);
    } else {
      fleet.replicas.push_back(AsReplica(machine));
    }
  }
  // The planner cancels from the end, so what is nearest to joining comes first.
  std::ranges::stable_sort(booting, {}, [](const Machine* machine) {
    return std::pair(!machine->instance.running, machine->record.created_at);
  });
  for (const Machine* machine : booting) fleet.replicas.push_back(AsReplica(*machine));
  for (const auto& [id, launch] : state.launches) {
    for (int64_t i = 0; i < launch.Outstanding(); ++i) {
      fleet.replicas.push_back({.instance_id = RequestedReplicaId(id, i),
                                .node_type = launch.record.node_type,
                                .state = ReplicaState::kBooting,
                                .price_per_hour = launch.record.launched_as.price_per_hour});
    }
  }
  for (const auto& [type, back_off] : state.back_offs) {
    if (now < back_off.until) fleet.unavailable_types[type] = back_off.reason;
  }
  for (const auto& [shape, waiting] : state.waiting_shapes) {
    if (waiting.stuck) fleet.stuck_shapes.push_back(shape);
  }
  return fleet;
}

}  // namespace

std::string RequestedReplicaId(absl::string_view request_id, int64_t index) {
  return absl::StrCat(request_id, "#", index);
}

void MakeRoundPlan(Round& round) {
  State& state = round.state;
  state.fleet = FleetOf(state, round.now);
  NoteMissesAtJoin(round);
  NoteDisplacedWork(round);
  if (state.displaced.empty() && state.landing.misses.empty()) {
    state.plan = PlanWithWithdrawnTypes(round, state.snapshot);
  } else {
    Snapshot adjusted = state.snapshot;
    SetAsideMissedWork(state, adjusted);
    for (const auto& [raylet, work] : state.displaced) {
      Request& request = adjusted.demand.requests.emplace_back(work.request);
      request.shape = Avoiding(state.policy, work.avoided, std::move(request.shape));
    }
    state.plan = PlanWithWithdrawnTypes(round, adjusted);
    ExplainDisplacedWork(state.plan);
  }
  ExplainMissedWork(round);
  ExplainShrunkenTypes(state);
  state.held_launches.clear();
}

}  // namespace autoscaler::reconciler
