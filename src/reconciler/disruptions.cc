#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "model/causes.h"
#include "reconciler/eligibility.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {

namespace {

constexpr absl::Duration kTimeToReadConfig = absl::Seconds(5);

// How many replicas of these launches have yet to join. Those that have failed do not count.
int64_t ReplicasToJoin(const State& state, const std::set<std::string>& request_ids) {
  if (request_ids.empty()) return 0;
  int64_t replicas = std::ranges::count_if(state.nodes, [&](const auto& entry) {
    const InstanceRecord& record = entry.second.record;
    return record.phase == Phase::kBooting && request_ids.contains(record.request_id);
  });
  for (const auto& [id, launch] : state.launches) {
    if (request_ids.contains(id)) replicas += launch.Outstanding();
  }
  return replicas;
}

// The request ids of launches for types that are below min_workers. When an edit swaps one type for
// another, these launches are the replacements for the old type's nodes.
std::set<std::string> LaunchesForMinimums(const State& state) {
  std::map<std::string, int64_t> missing;
  for (const NodeType& type : state.policy.node_types) missing[type.name] = type.min_workers;
  for (const auto& [id, node] : state.nodes) {
    if (node.record.phase == Phase::kRunning && !node.is_head) --missing[node.record.node_type];
  }
  std::set<std::string> request_ids;
  for (const auto& [id, node] : state.nodes) {
    if (missing[node.record.node_type] > 0) request_ids.insert(node.record.request_id);
  }
  for (const auto& [id, launch] : state.launches) {
    if (missing[launch.record.node_type] > 0) request_ids.insert(id);
  }
  return request_ids;
}

// Demand flickers as work moves between nodes, so a booting node must stay unwanted for a while.
bool MayStillBeNeeded(const Round& round, const Node& node) {
  // A node adopted after the records were lost may have work, and a raylet that is reconnecting.
  const bool may_have_run_ray =
      round.state.records_were_lost && !node.launched && node.instance.running;
  const absl::Duration delay =
      may_have_run_ray ? round.timing().absent_grace : round.timing().cancel_delay;
  if (round.seen_at() - node.unwanted_since.value_or(round.seen_at()) < delay) return true;
  if (ConsolidationOf(round.state, node) == Consolidation::kNone) return false;
  // Until the provider's minimum is used up, waiting for the demand to come back costs nothing.
  return round.now + delay - node.record.created_at <
             round.state.settings.provider.minimum_billed_time ||
         ExpectsQueueAgain(round, node);
}

// Why a healthy node, idle or busy, may not be removed now. Empty if nothing is in the way.
std::string ObstacleToVoluntary(const Round& round, const RemovalRules& rules, const Node& node) {
  const State& state = round.state;
  if (node.record.phase == Phase::kBooting) {
    if (MayStillBeNeeded(round, node)) return "the demand may come back in a moment";
    if (MayHaveUnclaimedRaylet(state, node) || MayHaveAnonymousRaylet(state, node)) {
      return "a raylet that matches no node may be on it";
    }
    // Draining the hosts that have joined would break a slice whose others are about to take work.
    if (!rules.counts_toward_budget && !node.live.empty()) return "some of its hosts have joined";
  } else if (round.now - node.drain_refused_at < round.timing().refused_drain_pause) {
    return "it has just refused a drain";
  }
  if (rules.waits_for_edit) {
    // The edit may have been undone while the machine was suspended.
    const bool has_just_woken = round.now - state.watching_since < kTimeToReadConfig;
    if (has_just_woken && state.limits.tightened_at && !state.edit_is_held && !state.IsIdle(node)) {
      return "the config is being read again";
    }
    if (!state.edit_is_held) return "";
    const absl::Time until = *state.limits.tightened_at + round.timing().edit_hold;
    return "the edit must stand for another " + BriefDuration(until - round.now);
  }
  // The displaced work of a node that has just gone may not be listed as pending yet.
  const bool awaits_work = round.seen_at() - state.work_displaced_at < round.timing().cancel_delay;
  return awaits_work ? "work from a node that has left may be on its way" : "";
}

void BeginToLeave(Round& round, const Disruption& disruption, Node& node) {
  node.record.cause = disruption.cause;
  node.record.reason = disruption.reason;
  if (node.live.empty()) {
    BeginTermination(round, node);
    return;
  }
  // Ray calls a node idle that has only a driver.
  const bool lets_work_finish = RulesOf(disruption.cause).lets_work_finish;
  const bool is_busy = !round.state.IsIdle(node);
  if (is_busy || lets_work_finish) node.record.drain_deadline = disruption.deadline;
  node.is_drained_busy = is_busy && !lets_work_finish;
  round.Enter(node, Phase::kDraining);
  round.Emit(EventKind::kDrain, node, "Draining", disruption.reason);
}

}  // namespace

// A drain with no deadline may never end, so it counts only for as long as one with a deadline.
// A preemption needs no budget but uses it up: its notice may have come to a node that we drained.
int64_t DisruptionsLeft(const Round& round) {
  const State& state = round.state;
  const auto under_way = std::ranges::count_if(state.nodes, [&](const auto& entry) {
    const InstanceRecord& record = entry.second.record;
    if (record.phase != Phase::kDraining || !record.cause) return false;
    const RemovalRules rules = RulesOf(*record.cause);
    return rules.is_replacement || record.cause == RemovalCause::kPreempted
               ? entry.second.occupancy.usage != 0 &&
                     round.now - record.phase_since <= round.timing().busy_drain_timeout
               : rules.counts_toward_budget && record.drain_deadline;
  });
  return DisruptionBudget(state) - under_way;
}

void Disrupt(Round& round, const Disruption& disruption) {
  const State& state = round.state;
  const RemovalRules rules = RulesOf(disruption.cause);
  const std::string closed_gate = RemovalGate(state, round.now);
  const int64_t to_join = ReplicasToJoin(state, disruption.replacements);
  int64_t budget = rules.counts_toward_budget ? DisruptionsLeft(round) : 0;
  const auto obstacle_to = [&](const Node& node) -> std::string {
    if (closed_gate.empty() && IsHeldByPause(state, disruption.cause)) return kPausedHold;
    if (!closed_gate.empty() || !rules.is_voluntary) return closed_gate;
    std::string obstacle = ObstacleToVoluntary(round, rules, node);
    if (!obstacle.empty() || state.IsIdle(node) || rules.lets_work_finish) return obstacle;
    if (!rules.counts_toward_budget) return "it has taken work";
    if (to_join > 0) return absl::StrCat("its replacements must join first (", to_join, " to go)");
    return budget-- > 0 ? "" : "busy nodes go a few at a time";
  };
  for (Node* node : disruption.nodes) {
    if (!node->instance.IsWorker()) continue;
    if (std::string obstacle = obstacle_to(*node); obstacle.empty()) {
      BeginToLeave(round, disruption, *node);
    } else {
      node->passed_over = {disruption.cause, disruption.reason, std::move(obstacle)};
    }
  }
}

void MarkUnwanted(const Round& round, Inventory& inventory) {
  absl::flat_hash_set<absl::string_view> unwanted;
  for (const Removal& removal : round.state.plan.terminate) unwanted.insert(removal.instance_id);
  const auto note = [&](std::optional<absl::Time>& since, bool is_unwanted) {
    since = is_unwanted ? std::optional(since.value_or(round.seen_at())) : std::nullopt;
  };
  for (auto& [id, node] : inventory.nodes) {
    node.passed_over.reset();
    if (node.record.phase == Phase::kBooting) note(node.unwanted_since, unwanted.contains(id));
  }
  for (auto& [id, launch] : inventory.launches) {
    note(launch.unwanted_since,
         unwanted.contains(RequestedReplicaId(id, launch.Outstanding() - 1)));
  }
}

void DisruptUnwanted(Round& round, Inventory& inventory) {
  std::vector<Disruption> disruptions;
  for (const Removal& removal : round.state.plan.terminate) {
    const auto found = inventory.nodes.find(removal.instance_id);
    if (found == inventory.nodes.end() || found->second.IsLeaving()) continue;
    if (const std::string& doubt = round.state.doubt_of_plan; !doubt.empty()) {
      found->second.passed_over = {removal.cause, removal.reason, doubt};
      continue;
    }
    if (disruptions.empty() || disruptions.back().reason != removal.reason) {
      disruptions.push_back({.cause = removal.cause, .reason = removal.reason});
      if (!RulesOf(removal.cause).lets_work_finish) {
        disruptions.back().deadline = round.now + round.timing().busy_drain_timeout;
      }
      if (removal.cause == RemovalCause::kTypeRemoved) {
        disruptions.back().replacements = LaunchesForMinimums(round.state);
      }
    }
    disruptions.back().nodes.push_back(&found->second);
  }
  for (const Disruption& disruption : disruptions) Disrupt(round, disruption);
}

void CancelRemoval(Round& round, Node& node) {
  node.record.cause.reset();
  node.record.reason.clear();
  node.record.drain_deadline.reset();
  node.drains.clear();
  node.is_drained_busy = node.has_stranded_actor = false;
  node.termination = {};
  round.Enter(node, Phase::kRunning);
}

}  // namespace autoscaler::reconciler
