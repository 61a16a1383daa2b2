#include "planner/sizing/giving_way.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace autoscaler::planner {
namespace {

// Of `request_resources`, and of the other work.
std::pair<double, double> UnitsLeftOut(const Plan& plan) {
  std::pair<double, double> units;
  for (const Unplaced& unplaced : plan.unplaced) {
    (unplaced.demand.kind == DemandKind::kFloor ? units.first : units.second) +=
        static_cast<double>(unplaced.count);
  }
  return units;
}

// The replicas of families that are past their idle timeout, and stay only for a minimum.
std::vector<size_t> IdleInFamilies(const Policy& policy, const Snapshot& snapshot,
                                   const Fleet& fleet, const Plan& plan) {
  std::vector<size_t> replicas;
  for (const Kept& kept : plan.kept) {
    if (kept.cause != KeepCause::kMinimum && kept.cause != KeepCause::kFloor) continue;
    const Replica& replica = fleet.replicas[kept.replica];
    const NodeType& type = *policy.FindType(replica.node_type);
    const auto has_expired = [&](size_t node) {
      return snapshot.nodes[node].idle_for >= type.idle_timeout;
    };
    if (type.family && std::ranges::all_of(replica.nodes, has_expired))
      replicas.push_back(kept.replica);
  }
  return replicas;
}

}  // namespace

Plan PlanGivingWay(const Policy& policy, const Snapshot& snapshot, const Fleet& fleet,
                   absl::FunctionRef<Plan(const Fleet&)> plan_for) {
  Plan plan = plan_for(fleet);
  if (std::ranges::count(plan.unplaced, UnplacedCause::kLimit, &Unplaced::cause) == 0) return plan;
  const std::vector<size_t> idle = IdleInFamilies(policy, snapshot, fleet, plan);
  if (idle.empty()) return plan;
  const auto without = [&](size_t count) {
    Fleet fewer = fleet;
    const std::span<const size_t> going = std::span(idle).first(count);
    for (const size_t replica : going) fewer.replicas[replica].state = ReplicaState::kLeaving;
    Plan result = plan_for(fewer);
    for (const size_t replica : going) {
      result.terminate.push_back({fleet.replicas[replica].instance_id, RemovalCause::kIdle,
                                  "idle, and waiting work needs its place for another machine"});
    }
    return result;
  };
  Plan best = without(idle.size());
  if (UnitsLeftOut(best) >= UnitsLeftOut(plan)) return plan;
  for (size_t count = 1; count < idle.size(); count *= 2) {
    if (Plan fewer = without(count); UnitsLeftOut(fewer) <= UnitsLeftOut(best)) return fewer;
  }
  return best;
}

}  // namespace autoscaler::planner
