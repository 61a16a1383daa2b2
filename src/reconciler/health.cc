
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

// The breaker trips when more workers than both of these look bad.
constexpr int64_t kBreakerCount = 3;
constexpr double kBreakerShare = 1.0 / 3;

// Ray was started anew on the head, and this machine can be made to join it.
void BootAgain(Round& round, Machine& machine) {
  round.Enter(machine, Phase::kBooting);
  machine.orphaned = false;
  machine.set_up_job = 0;
  machine.set_up_at.reset();
  machine.setup_turn_at.reset();
  machine.machine_start_time = absl::ZeroDuration();
}

void SetHeldByBreaker(Round& round, Machine& machine, bool held) {
  if (std::exchange(machine.record.held_by_breaker, held) != held)
    round.state.unsaved_changes = true;
}

void UpdateBreaker(Round& round, const std::vector<Machine*>& lost, int64_t workers) {
  const int64_t suspects = std::ssize(lost);
  const bool tripped = suspects > kBreakerCount &&
                       static_cast<double>(suspects) > kBreakerShare * static_cast<double>(workers);
  if (tripped && !round.state.breaker_tripped) {
    round.Tell({.kind = NoticeKind::kWarning,
                .count = suspects,
                .message = absl::StrCat(suspects, " of ", workers,
                                        " workers lost Ray at once, which points to the network "
                                        "or the head; keeping them for ",
                                        BriefDuration(round.timing().breaker_hold))});
  }
  round.state.breaker_tripped = tripped;
  if (!tripped) return;
  for (Machine* machine : lost) SetHeldByBreaker(round, *machine, true);
}

}  // namespace

void CheckHealth(Round& round) {
  State& state = round.state;
  int64_t workers = 0;
  std::vector<Machine*> lost;
  for (auto& [id, machine] : state.machines) {
    if (machine.is_head) continue;
    if (!machine.live.empty()) machine.orphaned = false;
    const Phase phase = machine.record.phase;
    if (machine.orphaned && state.settings.provider.needs_bootstrap && phase <= Phase::kRunning) {
      BootAgain(round, machine);
    } else if (phase == Phase::kRunning) {
      ++workers;
      if (std::ssize(machine.live) >= HostCount(state, machine)) {
        machine.unhealthy_since.reset();
        SetHeldByBreaker(round, machine, false);
        continue;
      }
      if (!machine.unhealthy_since) machine.unhealthy_since = round.now;
      if (!machine.orphaned) lost.push_back(&machine);
    } else if (phase == Phase::kBooting && !machine.launched && machine.unhealthy_since) {
      // It was adopted with a dead raylet, so it ran Ray before the records were lost.
      ++workers;
      lost.push_back(&machine);
    }
  }
  UpdateBreaker(round, lost, workers);
}

void RemoveUnhealthy(Round& round) {
  State& state = round.state;
  const Timing& timing = round.timing();
  for (auto& [id, machine] : state.machines) {
    if (machine.record.phase != Phase::kRunning || machine.is_head) continue;
    if (state.HasDrainingRaylet(machine)) {
      Remove(round, machine, ExitCause::kPreempted, "something else is draining it");
      continue;
    }
    if (!machine.unhealthy_since) continue;
    const bool is_certain = machine.has_dead_raylet || machine.orphaned;
    const absl::Duration grace = machine.record.held_by_breaker && !machine.orphaned
                                     ? timing.breaker_hold
                                 : is_certain ? timing.dead_grace
                                              : timing.absent_grace;
    if (*state.snapshot_view.asked_at - *machine.unhealthy_since < grace) continue;
    NoteDeath(round, machine);
    Remove(round, machine, ExitCause::kUnhealthy,
           machine.orphaned          ? "it belongs to an earlier start of Ray"
           : machine.has_dead_raylet ? "its raylet is dead"
                                     : "Ray no longer has a raylet on it");
  }
}

}  // namespace autoscaler::reconciler
