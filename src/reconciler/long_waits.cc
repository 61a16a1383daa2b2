#include "reconciler/long_waits.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"

namespace autoscaler::reconciler {
namespace {

// An offering stays slow for this many times `queue_patience` after the last overdue node of any
// offering. Otherwise work that is moved for lack of room would move back and forth between two
// long queues, and lose its place each time.
constexpr int kPatiencesRemembered = 3;

const Node* OverdueNode(const State& state, const std::string& id) {
  const auto found = state.nodes.find(id);
  return found != state.nodes.end() && found->second.is_overdue ? &found->second : nullptr;
}

// The fleet as it would be if no overdue node ever started, but for those of `trusted`.
Fleet WithoutOverdue(const State& state, Fleet fleet, const OfferingKey& trusted = {}) {
  for (Replica& replica : fleet.replicas) {
    const Node* node = OverdueNode(state, replica.instance_id);
    if (node != nullptr && node->record.Key() != trusted) replica.state = ReplicaState::kLeaving;
  }
  for (const auto& [offering, since] : state.slow_offerings) {
    fleet.unavailable_offerings.emplace(offering, "its instances wait long in the queue");
  }
  return fleet;
}

// The overdue nodes that `plan` counts on for something that `elsewhere` finds no other place for.
std::set<std::string> IrreplaceableNodes(const Plan& plan, const Plan& elsewhere) {
  std::set<std::string> ids;
  for (const Placement& placement : plan.placements) {
    for (const Holding& holding : placement.holds) {
      if (std::ranges::count(elsewhere.unplaced, holding.demand, &Unplaced::demand) == 0) continue;
      ids.insert(placement.instance_ids.begin(), placement.instance_ids.end());
    }
  }
  return ids;
}

// Cancels the newest overdue nodes, if they fill the limits that the launches of `elsewhere` need.
void MakeRoomForLaunches(const State& state, const Plan& plan, Plan& elsewhere) {
  int64_t lacking = 0;
  for (const auto& [type, held] : state.held_launches) {
    const auto launch = elsewhere.launch.find(type);
    if (held.awaits_release && launch != elsewhere.launch.end()) lacking += launch->second.count;
  }
  const std::set<std::string> irreplaceable = IrreplaceableNodes(plan, elsewhere);
  std::map<std::string, int64_t> staying;
  std::vector<const Node*> overdue;
  for (const auto& [id, node] : state.nodes) {
    if (node.is_head || node.released) continue;
    if (node.IsLeaving()) --lacking;
    if (!node.IsLeaving()) ++staying[node.record.node_type];
    if (node.is_overdue && !irreplaceable.contains(id)) overdue.push_back(&node);
  }
  std::ranges::stable_sort(overdue, {}, [](const Node* one) { return one->record.created_at; });
  for (const Node* node : std::views::reverse(overdue)) {
    const NodeType* type = state.policy.FindType(node->record.node_type);
    if (lacking <= 0 || type == nullptr || staying[type->name] <= type->min_workers) continue;
    --lacking;
    --staying[type->name];
    elsewhere.terminate.push_back({node->record.id, RemovalCause::kNotNeeded,
                                   "it has been queued too long, and another type needs its place "
                                   "within the limits"});
  }
}

}  // namespace

void NoteLongWaits(Round& round, Inventory& inventory, Backoffs& backoffs) {
  const absl::Duration patience = round.state.settings.provider.queue_patience;
  std::set<OfferingKey> overdue;
  for (auto& [id, node] : inventory.nodes) {
    const bool is_queued = node.instance.queued && node.record.phase == Phase::kBooting;
    if (!is_queued && !node.is_overdue) continue;
    if (is_queued) node.queued_until = round.now;
    const bool was_overdue =
        std::exchange(node.is_overdue, is_queued && round.now - node.record.created_at > patience);
    if (node.is_overdue) {
      overdue.insert(node.record.Key());
    } else if (was_overdue && !node.IsLeaving()) {
      backoffs.slow_offerings.erase(node.record.Key());
    }
    if (node.is_overdue && !was_overdue) {
      round.Emit(EventKind::kWarning, node, "Still waiting for",
                 absl::StrCat("it has been queued for ", BriefDuration(patience), " (",
                              node.instance.queued->reason, "); other types may take its work"));
    }
  }
  for (const OfferingKey& offering : overdue) backoffs.slow_offerings[offering];
  for (auto& [offering, at] : backoffs.slow_offerings) {
    if (!overdue.empty()) at = round.now;
  }
  std::erase_if(backoffs.slow_offerings, [&](const auto& entry) {
    return round.now - entry.second > kPatiencesRemembered * patience + absl::Minutes(1);
  });
}

void PlanAroundLongWaits(const State& state, const std::function<Plan()>& make_plan, Fleet& fleet,
                         Plan& plan) {
  if (state.slow_offerings.empty()) return;
  const Fleet whole = fleet;
  fleet = WithoutOverdue(state, whole);
  Plan elsewhere = make_plan();
  if (!elsewhere.launch.empty()) {
    for (auto& [type, target] : elsewhere.launch) {
      if (plan.launch.contains(type)) continue;
      absl::StrAppend(&target.reason, ", as another type waits long in the queue");
    }
    MakeRoomForLaunches(state, plan, elsewhere);
    plan = std::move(elsewhere);
    return;
  }
  // A booting node is cancelled only if it is needless even when other offerings never start.
  std::map<OfferingKey, std::vector<Removal>> needless;
  needless[{}] = std::move(elsewhere.terminate);
  std::erase_if(plan.terminate, [&](const Removal& removal) {
    if (removal.cause != RemovalCause::kNotNeeded) return false;
    const Node* overdue = OverdueNode(state, removal.instance_id);
    const OfferingKey trusted = overdue != nullptr ? overdue->record.Key() : OfferingKey();
    if (!needless.contains(trusted)) {
      fleet = WithoutOverdue(state, whole, trusted);
      needless[trusted] = make_plan().terminate;
    }
    return std::ranges::count(needless[trusted], removal.instance_id, &Removal::instance_id) == 0;
  });
  fleet = whole;
}

}  // namespace autoscaler::reconciler
