#include <algorithm>

#include "absl/strings/str_cat.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

bool IsForced(const InstanceRecord& record) {
  return record.drain_deadline || record.cause == ExitCause::kPreempted;
}

void Keep(Round& round, Machine& machine, std::string why) {
  round.Tell(NoticeKind::kDrainRefused, machine, "Keeping", why);
  machine.drain_refusal = std::move(why);
  machine.drain_refused_at = round.now;
  Reprieve(round, machine);
}

// A raylet that was not there when the drain began: the host has restarted, and may have work.
bool HasNewRaylet(const State& state, const Machine& machine) {
  return !machine.drains.empty() && std::ranges::any_of(machine.live, [&](size_t node) {
    return !machine.drains.contains(state.snapshot.nodes[node].node_id);
  });
}

void SetDrainDeadline(Round& round, Machine& machine) {
  machine.record.drain_deadline = round.now + round.timing().busy_drain_timeout;
  round.state.unsaved_changes = true;
}

// An idle drain was accepted long ago, but the raylets are still there.
void ResolveSlowIdleDrain(Round& round, Machine& machine) {
  const std::vector<RayNode>& nodes = round.state.snapshot.nodes;
  const auto holds_nothing = [&](size_t node) { return HasDrained(nodes[node]); };

  if (std::ranges::all_of(machine.live, holds_nothing)) {
    BeginTermination(round, machine);
  } else if (!round.state.HasDrainingRaylet(machine)) {
    Keep(round, machine, "Ray no longer shows it as draining");
  }
}

// What Ray is told. The other hosts of a preempted slice may be taken at any moment, and a raylet
// keeps the first deadline that it hears.
std::optional<absl::Time> DeadlineForRay(const InstanceRecord& record) {
  return record.cause == ExitCause::kPreempted ? record.phase_since : record.drain_deadline;
}

void SendDrains(Round& round, Machine& machine) {
  const InstanceRecord& record = machine.record;
  for (const size_t index : machine.live) {
    const RayNode& node = round.state.snapshot.nodes[index];
    RayletDrain& drain = machine.drains[node.node_id];
    if (drain.attempts.IsOverdue(round.now)) drain.attempts.Fail(round.now);
    // A second drain would replace the deadline of whoever began the first.
    drain.accepted = drain.accepted || node.status == NodeStatus::kDraining;
    if (drain.accepted || !drain.attempts.IsDue(round.now)) continue;
    drain.attempts.answer_due = round.now + round.timing().gcs_call;
    round.result.commands.emplace_back(
        Drain{record.id,
              {.node_id = node.node_id,
               .kind = IsForced(record) ? DrainKind::kForced : DrainKind::kIfIdle,
               .message = record.reason,
               .deadline = DeadlineForRay(record)}});
  }
}

bool AllAccepted(const Machine& machine) {
  return !machine.drains.empty() && std::ranges::all_of(machine.drains, [](const auto& entry) {
    return entry.second.accepted;
  });
}

// A host that has exited may have left its drain unanswered.
bool LiveRayletsAccepted(const State& state, const Machine& machine) {
  return std::ranges::all_of(machine.live, [&](size_t node) {
    return machine.drains.at(state.snapshot.nodes[node].node_id).accepted;
  });
}

// Whether what made the machine leave has been undone.
bool MayStay(const State& state, const Machine& machine) {
  if (machine.record.cause == ExitCause::kUnhealthy) {
    return std::ssize(machine.live) >= HostCount(state, machine);
  }
  const NodeType* type = state.policy.FindType(machine.record.node_type);
  if (type == nullptr) return false;
  int64_t staying = 0;
  int64_t of_type = 0;
  for (const auto& [id, other] : state.machines) {
    if (other.is_head || other.IsLeaving()) continue;
    ++staying;
    of_type += other.record.node_type == type->name ? 1 : 0;
  }
  return of_type < type->max_workers && staying < state.policy.max_workers;
}

// A draining raylet starts no task or actor inside its own bundles, so a placement group would
// hang until the deadline. Such a machine gets its time undrained. False once the drain may begin.
bool PutsOffDrain(Round& round, Machine& machine) {
  const State& state = round.state;
  InstanceRecord& record = machine.record;
  if (!record.drain_deadline || record.cause == ExitCause::kPreempted || !machine.drains.empty() ||
      state.HasDrainingRaylet(machine)) {
    return false;
  }
  if (record.phase_since < round.now && MayStay(state, machine)) {
    Keep(round, machine, "it no longer has to go, and its drain had not begun");
    return true;
  }
  const bool holds_bundles = std::ranges::any_of(
      machine.live, [&](size_t node) { return !state.snapshot.nodes[node].group_ids.empty(); });
  if (!holds_bundles) {
    // It has been taking work until now, and that work gets the full time too.
    SetDrainDeadline(round, machine);
    return false;
  }
  if (round.now < *record.drain_deadline) return true;
  record.drain_deadline = round.now;
  round.state.unsaved_changes = true;
  return false;
}

void AdvanceDrain(Round& round, Machine& machine) {
  const InstanceRecord& record = machine.record;
  const absl::Duration age = *round.state.snapshot_view.asked_at - record.phase_since;
  if (machine.live.empty()) {
    // Raylets that are merely absent may be reconnecting to a restarted GCS.
    if (machine.has_dead_raylet || AllAccepted(machine) || age > round.timing().absent_grace) {
      BeginTermination(round, machine);
    }
    return;
  }
  if (PutsOffDrain(round, machine)) return;
  if (HasNewRaylet(round.state, machine)) {
    if (!record.drain_deadline || !round.state.HasDrainingRaylet(machine)) {
      Keep(round, machine, "a new raylet has started on it");
      return;
    }
    // No drain can be taken back, so the slice goes all the same. The new host gets the full time.
    SetDrainDeadline(round, machine);
  }
  SendDrains(round, machine);
  if (!LiveRayletsAccepted(round.state, machine)) return;
  // The slice is broken now, and whoever took one host may never come for the others.
  if (record.cause == ExitCause::kPreempted && !record.drain_deadline &&
      std::ssize(machine.live) < HostCount(round.state, machine)) {
    SetDrainDeadline(round, machine);
  }
  if (record.drain_deadline && round.now >= *record.drain_deadline + round.timing().kill_margin) {
    BeginTermination(round, machine);
  } else if (!record.drain_deadline && age > round.timing().idle_drain_timeout) {
    ResolveSlowIdleDrain(round, machine);
  }
}

}  // namespace

void Apply(Round& round, DrainFinished event) {
  const auto found = round.state.machines.find(event.instance_id);
  if (found == round.state.machines.end()) return;
  Machine& machine = found->second;
  const auto drain = machine.drains.find(event.node_id);
  if (machine.record.phase != Phase::kDraining || drain == machine.drains.end()) return;
  if (event.reply.ok() && event.reply->accepted) {
    drain->second = {.accepted = true};
    return;
  }
  drain->second.attempts.Fail(round.now);
  // The other hosts of a slice may be gone already, so a busy one is asked again until it is idle.
  if (event.reply.ok() && machine.drains.size() == 1 && HostCount(round.state, machine) == 1) {
    Keep(round, machine, absl::StrCat("it refused the drain: ", event.reply->refusal));
  }
}

void AdvanceDrains(Round& round) {
  for (auto& [id, machine] : round.state.machines) {
    if (machine.record.phase == Phase::kDraining) AdvanceDrain(round, machine);
  }
}

}  // namespace autoscaler::reconciler
