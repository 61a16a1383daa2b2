#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "model/causes.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

// At most this share of the workers, or else one, is drained of running work at a time.
constexpr int64_t kWorkersPerBusyDrain = 10;

ExitCause AsExitCause(RemovalCause cause) {
  switch (cause) {
    case RemovalCause::kIdle:
      return ExitCause::kIdle;
    case RemovalCause::kNotNeeded:
      return ExitCause::kNotNeeded;
    case RemovalCause::kOverLimit:
      return ExitCause::kOverLimit;
    case RemovalCause::kTypeRemoved:
      return ExitCause::kTypeRemoved;
  }
  return ExitCause::kNone;
}

int64_t BusyDrainsAllowed(const State& state) {
  const auto under_way = std::ranges::count_if(state.machines, [](const auto& entry) {
    const InstanceRecord& record = entry.second.record;
    return record.phase == Phase::kDraining && record.drain_deadline &&
           (record.cause == ExitCause::kOverLimit || record.cause == ExitCause::kTypeRemoved);
  });
  return std::max<int64_t>(1, std::ssize(state.machines) / kWorkersPerBusyDrain) - under_way;
}

bool MustWait(const Round& round, const Machine& machine) {
  if (machine.record.phase == Phase::kBooting) {
    // Looking at the same snapshot for longer confirms nothing.
    const absl::Time seen_at = *round.state.snapshot_view.asked_at;
    // Such a machine may have work, and a raylet that is reconnecting to a restarted GCS.
    const bool may_have_run_ray =
        round.state.records_were_lost && !machine.launched && machine.instance.running;
    const absl::Duration delay =
        may_have_run_ray ? round.timing().absent_grace : round.timing().cancel_delay;
    return seen_at - machine.needless_since.value_or(seen_at) < delay ||
           MayHaveUnclaimedRaylet(round.state, machine) ||
           MayHaveAnonymousRaylet(round.state, machine);
  }
  return round.now - machine.drain_refused_at < round.timing().refused_drain_pause;
}

}  // namespace

// Demand flickers as work moves between nodes, so a launch must be needless for a while.
void NoteWhatIsNeedless(Round& round) {
  State& state = round.state;
  absl::flat_hash_set<absl::string_view> unwanted;
  for (const Removal& removal : state.plan.terminate) unwanted.insert(removal.instance_id);
  const auto note = [&](std::optional<absl::Time>& since, bool is_needless) {
    since =
        is_needless ? std::optional(since.value_or(*state.snapshot_view.asked_at)) : std::nullopt;
  };
  for (auto& [id, machine] : state.machines) {
    if (machine.record.phase == Phase::kBooting)
      note(machine.needless_since, unwanted.contains(id));
  }
  for (auto& [id, launch] : state.launches) {
    note(launch.needless_since,
         unwanted.contains(RequestedReplicaId(id, launch.Outstanding() - 1)));
  }
}

void StartPlannedRemovals(Round& round) {
  State& state = round.state;
  if (state.plan.terminate.empty()) return;
  int64_t busy_drains = BusyDrainsAllowed(state);
  // The work of a preempted node that has just gone may not be listed as pending yet.
  const bool awaits_displaced_work =
      *state.snapshot_view.asked_at - state.work_displaced_at < round.timing().cancel_delay;
  for (const Removal& removal : state.plan.terminate) {
    const auto found = state.machines.find(removal.instance_id);
    if (found == state.machines.end()) continue;
    Machine& machine = found->second;
    if (machine.IsLeaving() || MustWait(round, machine)) continue;
    if (IsEviction(removal.cause) ? state.edit_is_held : awaits_displaced_work) continue;
    // Draining the hosts that have joined would break a slice whose others are about to take work.
    if (removal.cause == RemovalCause::kNotNeeded && !machine.live.empty()) continue;
    if (!state.IsIdle(machine) && (!IsEviction(removal.cause) || busy_drains-- <= 0)) continue;
    Remove(round, machine, AsExitCause(removal.cause), removal.reason);
  }
}

void Remove(Round& round, Machine& machine, ExitCause cause, std::string reason) {
  if (!machine.instance.IsWorker()) return;
  InstanceRecord& record = machine.record;
  record.cause = cause;
  record.reason = std::move(reason);
  if (machine.live.empty()) {
    BeginTermination(round, machine);
    return;
  }
  // Whoever preempts a node sets its deadline.
  if (cause != ExitCause::kPreempted && !round.state.IsIdle(machine)) {
    record.drain_deadline = round.now + round.timing().busy_drain_timeout;
  }
  round.Enter(machine, Phase::kDraining);
  round.Tell(NoticeKind::kDrain, machine, "Draining", record.reason);
}

void Reprieve(Round& round, Machine& machine) {
  machine.record.cause = ExitCause::kNone;
  machine.record.reason.clear();
  machine.record.drain_deadline.reset();
  machine.drains.clear();
  machine.termination = {};
  round.Enter(machine, Phase::kRunning);
}

}  // namespace autoscaler::reconciler
