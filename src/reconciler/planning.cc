#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "reconciler/long_waits.h"
#include "reconciler/passes.h"
#include "reconciler/time_limits.h"

namespace autoscaler::reconciler {
namespace {

Replica AsReplica(const Node& node) {
  const InstanceRecord& record = node.record;
  return {.instance_id = record.id,
          .node_type = record.node_type,
          .state = node.IsLeaving()                  ? ReplicaState::kLeaving
                   : record.phase == Phase::kBooting ? ReplicaState::kBooting
                                                     : ReplicaState::kRunning,
          .is_head = node.is_head,
          .nodes = node.live,
          .price_per_hour = record.launched_as.price_per_hour,
          .offering = record.launched_as.offering};
}

Fleet FleetOf(const State& state, absl::Time now) {
  Fleet fleet;
  fleet.replicas.reserve(state.nodes.size());
  std::vector<const Node*> booting;
  for (const auto& [id, node] : state.nodes) {
    if (node.record.phase == Phase::kBooting) {
      booting.push_back(&node);
    } else {
      fleet.replicas.push_back(AsReplica(node));
      if (IsExpiring(node, now)) fleet.replicas.back().state = ReplicaState::kLeaving;
    }
  }
  // The planner cancels from the end of the list, so the nodes closest to joining come first.
  std::ranges::stable_sort(booting, {}, [](const Node* node) {
    return std::pair(!node->instance.running, node->record.created_at);
  });
  for (const Node* node : booting) fleet.replicas.push_back(AsReplica(*node));
  for (const auto& [id, launch] : state.launches) {
    for (int64_t i = 0; i < launch.Outstanding(); ++i) {
      fleet.replicas.push_back({.instance_id = RequestedReplicaId(id, i),
                                .node_type = launch.record.node_type,
                                .state = ReplicaState::kBooting,
                                .price_per_hour = launch.record.launched_as.price_per_hour,
                                .offering = launch.record.launched_as.offering});
    }
  }
  for (const auto& [offering, backoff] : state.backoffs) {
    if (now >= backoff.until) continue;
    fleet.unavailable_offerings[offering] =
        absl::StrCat(backoff.reason, "; the next try is in ", BriefDuration(backoff.until - now),
                     absl::FormatTime(", at %H:%M:%S UTC", backoff.until + state.wall_clock_offset,
                                      absl::UTCTimeZone()));
  }
  fleet.surcharges = SurchargesAt(state, now);
  for (const auto& [shape, waiting] : state.waiting_shapes) {
    if (waiting.stuck) fleet.stuck_shapes.push_back(shape);
  }
  return fleet;
}

// The fleet with the last resorts held back too. Unset if there are none.
std::optional<Fleet> WithoutLastResorts(const State& state, absl::Time now) {
  std::optional<Fleet> fleet;
  const auto edited = [&]() -> Fleet& { return fleet ? *fleet : fleet.emplace(state.fleet); };
  for (const auto& [scope, avoided] : state.avoided) {
    if (now < avoided.until) edited().unavailable_offerings.emplace(scope, avoided.reason);
  }
  for (const auto& [quota, ceiling] : state.quota_ceilings) {
    if (now < ceiling.until) edited().most_cpus_by_quota[quota] = ceiling.cpus;
  }
  return fleet;
}

// The workers that the plan leaves the minimums short of, and the units that it leaves waiting.
double CountUnmet(const State& state, const Plan& plan) {
  std::map<absl::string_view, int64_t> workers;
  for (const auto& [name, target] : plan.launch) workers[name] += target.count;
  for (const Replica& replica : state.fleet.replicas) {
    if (!replica.is_head && replica.state != ReplicaState::kLeaving) ++workers[replica.node_type];
  }
  int64_t below_cluster_minimum = state.policy.min_workers;
  double unmet = 0;
  for (const NodeType& type : state.policy.node_types) {
    unmet += static_cast<double>(std::max<int64_t>(type.min_workers - workers[type.name], 0));
    below_cluster_minimum -= workers[type.name];
  }
  for (const Unplaced& unplaced : plan.unplaced) {
    if (unplaced.cause != UnplacedCause::kInfeasible) unmet += static_cast<double>(unplaced.count);
  }
  return unmet + static_cast<double>(std::max<int64_t>(below_cluster_minimum, 0));
}

// Whether the plan is cheap only if Ray puts different shapes together on new nodes as planned.
bool CountsOnMixing(const Policy& policy, const Plan& plan) {
  return !plan.limit_may_bind && plan.unpriced_launches == 0 &&
         std::ranges::any_of(plan.placements, [&](const Placement& placement) {
           const NodeType* type = policy.FindType(placement.node_type);
           return placement.new_nodes > 1 && placement.holds.size() > 1 && type != nullptr &&
                  type->consolidation != Consolidation::kNone;
         });
}

// Small nodes need no particular mix, and each goes when its own work ends. But many more nodes
// would be a burden on the head.
bool IsAsGood(const Plan& small, const Plan& plan) {
  constexpr double kPriceTolerance = 1.005;
  const auto launches = [](const Plan& of) {
    int64_t count = 0;
    for (const auto& [type, target] : of.launch) count += target.count;
    return count;
  };
  return !small.limit_may_bind && small.unplaced.size() <= plan.unplaced.size() &&
         small.terminate.size() <= plan.terminate.size() && launches(small) <= 2 * launches(plan) &&
         small.launch_price_per_hour <= plan.launch_price_per_hour * kPriceTolerance;
}

}  // namespace

std::string RequestedReplicaId(absl::string_view request_id, int64_t index) {
  return absl::StrCat(request_id, "#", index);
}

void MakeRoundPlan(Round& round, const Fleet& supposed, DemandHistory& history,
                   Decision& decision) {
  const State& state = round.state;
  decision.fleet = FleetOf(state, round.now);
  std::ranges::copy(supposed.replicas, std::back_inserter(decision.fleet.replicas));
  decision.fleet.unavailable_types = supposed.unavailable_types;
  NoteMissesAtJoin(round, history.landing);
  NoteDisplacedWork(round, history);
  const Demand& demand = state.snapshot.demand;
  if (demand.requests.empty() && demand.groups.empty()) history.queue_empty_at = round.now;
  decision.counted_empty = JustJoined(round);

  // A snapshot is slow to copy, and most rounds plan with it and with the policy as they are.
  std::optional<Snapshot> adjusted;
  if (!state.displaced.empty() || !state.landing.misses.empty()) {
    SetAsideMissedWork(state, adjusted.emplace(state.snapshot));
    for (const auto& [raylet, work] : state.displaced) {
      Request& request = adjusted->demand.requests.emplace_back(work.request);
      request.shape = Avoiding(state.policy, work.avoided, std::move(request.shape));
    }
  }
  const std::optional<Policy> with_withdrawn = PolicyWithWithdrawnTypes(round, decision.fleet);

  const auto make_plan = [&] {
    return PlanAroundNewNodes(state, with_withdrawn ? *with_withdrawn : state.policy,
                              adjusted ? *adjusted : state.snapshot);
  };
  std::optional<Fleet> other = WithoutLastResorts(state, round.now);
  if (other) std::swap(decision.fleet, *other);
  Plan plan = make_plan();
  // An offering that may be interrupted or refused again is better than none.
  if (const double unmet = other ? CountUnmet(state, plan) : 0; unmet > 0) {
    std::swap(decision.fleet, *other);
    if (Plan wider = make_plan(); CountUnmet(state, wider) < unmet) {
      plan = std::move(wider);
    } else {
      std::swap(decision.fleet, *other);
    }
  }
  if (CountsOnMixing(state.policy, plan)) {
    decision.fleet.prefers_small_nodes = true;
    if (Plan small = make_plan(); IsAsGood(small, plan)) plan = std::move(small);
  }
  PlanAroundLongWaits(state, make_plan, decision.fleet, plan);
  KeepNewNodes(state, plan);
  if (with_withdrawn) ExplainWithdrawnTypes(round, plan);
  if (adjusted) ExplainDisplacedWork(plan);
  ExplainMissedWork(round, plan);
  ExplainShrunkenOfferings(state, plan);
  decision.plan = std::move(plan);
  decision.planned_at = round.now;
  decision.doubt_of_plan.clear();
  decision.held_launches.clear();
}

}  // namespace autoscaler::reconciler
