#include <algorithm>

#include "absl/strings/str_cat.h"
#include "reconciler/eligibility.h"
#include "reconciler/passes.h"
#include "reconciler/time_limits.h"

namespace autoscaler::reconciler {
namespace {

// How long before an interruption the deadline for Ray is. Ray charges tasks a retry unless the
// deadline has passed when the node dies, and clocks differ.
constexpr absl::Duration kDeadlineAhead = absl::Seconds(15);

// For a survey of a raylet that neither answers nor fails.
constexpr absl::Duration kLongestWaitForSurvey = absl::Seconds(30);

bool IsForced(const Node& node) {
  return node.record.drain_deadline || node.record.cause == RemovalCause::kPreempted ||
         node.is_drained_busy || LetsWorkFinish(node);
}

void Keep(Round& round, Node& node, std::string why) {
  round.Emit(EventKind::kDrainRefused, node, "Keeping", why);
  node.drain_refusal = std::move(why);
  node.drain_refused_at = round.now;
  CancelRemoval(round, node);
}

// A raylet that was not there when the drain began: the host has restarted, and may have work.
bool HasNewRaylet(const State& state, const Node& node) {
  return !node.drains.empty() && std::ranges::any_of(node.live, [&](size_t raylet) {
    return !node.drains.contains(state.snapshot.nodes[raylet].node_id);
  });
}

void SetDrainDeadline(Round& round, Node& node) {
  node.record.drain_deadline = round.now + round.timing().busy_drain_timeout;
  round.needs_save = true;
}

// An idle drain was accepted long ago, but the raylets are still there.
void ResolveSlowIdleDrain(Round& round, Node& node) {
  const std::vector<RayNode>& raylets = round.state.snapshot.nodes;
  const auto holds_nothing = [&](size_t raylet) { return HasDrained(raylets[raylet]); };

  if (std::ranges::all_of(node.live, holds_nothing)) {
    BeginTermination(round, node);
  } else if (!round.state.HasDrainingRaylet(node)) {
    Keep(round, node, "Ray no longer shows it as draining");
  }
}

// The deadline sent with DrainNode. For a slice that is preempted with neither a notice nor a
// deadline it is already past: the other hosts may be taken at any moment, and a raylet keeps the
// first deadline that it receives.
std::optional<absl::Time> DeadlineForRay(const State& state, const Node& node) {
  const InstanceRecord& record = node.record;
  if (record.cause != RemovalCause::kPreempted) return record.drain_deadline;
  const std::optional<Interruption>& notice = node.instance.interruption;
  const std::optional<absl::Time> end = notice ? notice->at
                                        : IsExpiring(node, record.phase_since)
                                            ? node.instance.ends_at
                                            : std::nullopt;
  return end ? std::max(record.phase_since, *end - kDeadlineAhead)
             : state.DeadlineInRay(node).value_or(record.phase_since);
}

void SendDrains(Round& round, Node& node) {
  const InstanceRecord& record = node.record;
  for (const size_t index : node.live) {
    const RayNode& raylet = round.state.snapshot.nodes[index];
    RayletDrain& drain = node.drains[raylet.node_id];
    if (drain.attempts.IsOverdue(round.now)) drain.attempts.Fail(round.now);
    // A second drain would replace the deadline of whoever began the first.
    drain.accepted = drain.accepted || raylet.status == NodeStatus::kDraining;
    if (drain.accepted || !drain.attempts.IsDue(round.now)) continue;
    drain.attempts.answer_due = round.now + round.timing().gcs_call;
    round.result.commands.emplace_back(
        Drain{record.id,
              {.node_id = raylet.node_id,
               .kind = IsForced(node) ? DrainKind::kForced : DrainKind::kIfIdle,
               .message = record.reason,
               .deadline = DeadlineForRay(round.state, node)}});
  }
}

bool AllAccepted(const Node& node) {
  return !node.drains.empty() &&
         std::ranges::all_of(node.drains, [](const auto& entry) { return entry.second.accepted; });
}

// A host that has exited may have left its drain unanswered.
bool LiveRayletsAccepted(const State& state, const Node& node) {
  return std::ranges::all_of(node.live, [&](size_t raylet) {
    return node.drains.at(state.snapshot.nodes[raylet].node_id).accepted;
  });
}

// Whether the cause of the removal is gone: the raylets are back, or the limits have room again.
bool MayStay(const State& state, const Node& node) {
  if (node.record.cause == RemovalCause::kUnhealthy ||
      node.record.cause == RemovalCause::kBootFailed) {
    return std::ssize(node.live) >= HostCount(state, node);
  }
  if (!FindOfferingOrType(state.policy, node.record.Key())) return false;
  const NodeType* type = state.policy.FindType(node.record.node_type);
  int64_t staying = 0;
  int64_t of_type = 0;
  for (const auto& [id, other] : state.nodes) {
    if (other.is_head || other.IsLeaving()) continue;
    ++staying;
    of_type += other.record.node_type == type->name ? 1 : 0;
  }
  return of_type < type->max_workers && staying < state.policy.max_workers;
}

// For a node that awaits its drain. Returns whether its removal was called off.
bool KeepIfItMayStay(Round& round, Node& node) {
  if (node.record.phase_since >= round.now || !MayStay(round.state, node)) return false;
  Keep(round, node, "it no longer has to go, and its drain had not begun");
  return true;
}

// A draining raylet starts no task or actor inside its own bundles, so a placement group would hang
// until the deadline. A node with bundles therefore waits out its deadline undrained. Returns false
// once the drain may begin.
bool PutsOffDrain(Round& round, Node& node) {
  const State& state = round.state;
  InstanceRecord& record = node.record;
  if (!record.drain_deadline || record.cause == RemovalCause::kPreempted ||
      !AwaitsDrain(state, node)) {
    return false;
  }
  if (KeepIfItMayStay(round, node)) return true;
  const bool holds_bundles = state.HoldsBundles(node);
  if (!holds_bundles) {
    // The node has accepted work until now. Restart the deadline to give that work the full time.
    SetDrainDeadline(round, node);
    return false;
  }
  if (round.now < *record.drain_deadline) return true;
  record.drain_deadline = round.now;
  round.needs_save = true;
  return false;
}

// As PutsOffDrain, for a node whose work may finish. A drained raylet would also exit under a
// driver. Meanwhile the node is cordoned.
bool WaitsForItsWork(Round& round, Node& node) {
  const State& state = round.state;
  const InstanceRecord& record = node.record;
  if (!AwaitsDrain(state, node)) return false;
  if (record.cause == RemovalCause::kSchedule && KeepIfItMayStay(round, node)) return true;
  // A pending placement group could land between this snapshot and the drain.
  const bool may_have_bundles = std::ranges::any_of(node.live, [&](size_t index) {
    const RayNode& raylet = state.snapshot.nodes[index];
    return !raylet.group_ids.empty() ||
           (!raylet.is_cordoned && !state.snapshot.demand.groups.empty() &&
            round.now - record.phase_since < kLongestWaitForSurvey);
  });
  const bool is_surveyed = node.occupancy.surveyed_at >= record.phase_since ||
                           !state.survey_error.ok() ||
                           round.now - record.phase_since > kLongestWaitForSurvey;
  // A drained node with an actor would still hold its place, and take no work, in the next window.
  const bool has_lasting_actor =
      record.cause == RemovalCause::kSchedule && node.occupancy.Has(OccupantKind::kActor);
  if ((may_have_bundles || !is_surveyed || has_lasting_actor ||
       node.occupancy.Has(OccupantKind::kDriver)) &&
      round.now < record.drain_deadline.value_or(absl::InfiniteFuture())) {
    return true;
  }
  // The waits for Ray's part count from here.
  round.Enter(node, Phase::kDraining);
  return false;
}

// The drain of a busy node that is being replaced has failed, and the node has taken other work
// since. A repeat would be for work that nobody has checked.
bool HasMissedItsDrain(const Round& round, const Node& node) {
  const auto is_due_again = [&](const auto& entry) {
    return !entry.second.accepted && entry.second.attempts.IsDue(round.now);
  };
  return node.is_drained_busy && node.record.cause != RemovalCause::kPreempted &&
         !LetsWorkFinish(node) && !node.record.drain_deadline &&
         !round.state.HasDrainingRaylet(node) && std::ranges::any_of(node.drains, is_due_again) &&
         (!node.occupancy.IsKnown() || !ObstacleToMove(round.state, node).empty());
}

void AdvanceDrain(Round& round, Node& node) {
  const InstanceRecord& record = node.record;
  const auto age = [&] { return round.seen_at() - record.phase_since; };
  if (node.live.empty()) {
    // Raylets that are merely absent may be reconnecting to a restarted GCS.
    if (node.has_dead_raylet || AllAccepted(node) || age() > round.timing().absent_grace) {
      if (record.cause == RemovalCause::kPreempted && node.was_drained &&
          !node.instance.interruption && !IsExpiring(node, round.now)) {
        node.record.reason = WithDeathReason(kDrainedByOthers, node);
      }
      BeginTermination(round, node);
    }
    return;
  }
  if (LetsWorkFinish(node) ? WaitsForItsWork(round, node) : PutsOffDrain(round, node)) return;
  if (HasMissedItsDrain(round, node))
    return Keep(round, node, "its work changed before Ray took the drain");
  if (HasNewRaylet(round.state, node)) {
    if (!record.drain_deadline || !round.state.HasDrainingRaylet(node)) {
      Keep(round, node, "a new raylet has started on it");
      return;
    }
    // A drain cannot be undone, so the slice still goes. Restart the deadline for the new raylet.
    if (!LetsWorkFinish(node)) SetDrainDeadline(round, node);
  }
  SendDrains(round, node);
  if (!LiveRayletsAccepted(round.state, node)) return;
  // The slice has lost a host, and the others may never be preempted, so set our own deadline.
  if (record.cause == RemovalCause::kPreempted && !record.drain_deadline &&
      std::ssize(node.live) < HostCount(round.state, node)) {
    SetDrainDeadline(round, node);
  }
  if (record.drain_deadline && round.now >= *record.drain_deadline + round.timing().kill_margin) {
    BeginTermination(round, node);
  } else if (!record.drain_deadline && age() > round.timing().idle_drain_timeout) {
    ResolveSlowIdleDrain(round, node);
  }
}

}  // namespace

void Apply(Round& round, DrainFinished input, Inventory& inventory) {
  const auto found = inventory.nodes.find(input.instance_id);
  if (found == inventory.nodes.end()) return;
  Node& node = found->second;
  const auto drain = node.drains.find(input.node_id);
  if (node.record.phase != Phase::kDraining || drain == node.drains.end()) return;
  if (input.reply.ok() && input.reply->accepted) {
    drain->second = {.accepted = true};
    return;
  }
  drain->second.attempts.Fail(round.now);
  // Only a single-host node is kept. A slice may have lost hosts already, so its drain is retried.
  if (input.reply.ok() && node.drains.size() == 1 && HostCount(round.state, node) == 1) {
    Keep(round, node, absl::StrCat("it refused the drain: ", input.reply->refusal));
  }
}

void AdvanceDrains(Round& round, Inventory& inventory) {
  for (auto& [id, node] : inventory.nodes) {
    if (node.record.phase == Phase::kDraining && !IsHeldByPause(round.state, node.record.cause)) {
      AdvanceDrain(round, node);
    }
  }
}

}  // namespace autoscaler::reconciler
