#include <algorithm>
#include <limits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "model/status_macros.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

// Hosts that are bought and not yet set up, for each setup slot. With two, one machine starts while
// another is set up, and none is billed for more than about one setup of waiting.
constexpr int64_t kHostsBoughtPerSlot = 2;
// Logins cost the head processor time, and a thousand in one instant would starve Ray's GCS.
constexpr int64_t kSetupsStartedPerSecond = 32;

// A machine whose type is gone waits: the edit may yet be undone.
bool NeedsSetup(const State& state, const Machine& machine) {
  return state.settings.provider.needs_bootstrap && machine.record.phase == Phase::kBooting &&
         machine.instance.IsWorker() && machine.instance.running && machine.set_up_job == 0 &&
         machine.live.empty() && !MayHaveAnonymousRaylet(state, machine) &&
         state.policy.FindType(machine.record.node_type) != nullptr;
}

// A machine that cannot be set up for any other cause than a lack of slots does time out.
void PauseBootTimeouts(Round& round) {
  State& state = round.state;
  if (!state.settings.provider.needs_bootstrap) return;
  const bool starts_setups = state.Head() != nullptr && LaunchHold(state, round.now).empty();
  for (auto& [id, machine] : state.machines) {
    machine.awaits_setup_slot = false;
    if (machine.record.phase == Phase::kBooting && !machine.instance.running &&
        !machine.setup_turn_at) {
      machine.machine_start_time = round.now - machine.record.phase_since;
    } else if (NeedsSetup(state, machine) && (starts_setups || !machine.setup_turn_at)) {
      machine.setup_turn_at = round.now;
    }
  }
}

absl::Duration TimeSpentBooting(const Machine& machine, absl::Time at) {
  if (!machine.setup_turn_at) return at - machine.record.phase_since;
  return machine.machine_start_time + (at - *machine.setup_turn_at);
}

// Why a booting worker will not join, if that is known by now.
absl::Status BootFailure(const Round& round, const Machine& machine) {
  const State& state = round.state;
  if (!machine.instance.failure.ok()) return machine.instance.failure;
  if (!machine.set_up_error.ok()) return machine.set_up_error;
  // On an adopted slice, a dead raylet may be from an earlier life of a host that is yet to join.
  const absl::Duration grace = machine.record.held_by_breaker ? round.timing().breaker_hold
                               : machine.launched || machine.live.empty()
                                   ? round.timing().dead_grace
                                   : round.timing().join_timeout;
  if (machine.unhealthy_since && round.now - *machine.unhealthy_since >= grace) {
    return absl::UnknownError("its raylet died while the node was starting");
  }
  // Judged by the snapshot's time, so that a node that joined since then is not given up.
  const absl::Time seen_at = *state.snapshot_view.asked_at;
  if (machine.set_up_at && seen_at - *machine.set_up_at > round.timing().join_timeout) {
    return absl::UnknownError(
        absl::StrCat("its start commands succeeded, but no raylet joined within ",
                     BriefDuration(round.timing().join_timeout),
                     "; check the address in `ray start` and the firewall"));
  }
  const NodeType* type = state.policy.FindType(machine.record.node_type);
  const absl::Duration limit = type != nullptr ? type->boot_timeout : NodeType().boot_timeout;
  if (TimeSpentBooting(machine, seen_at) <= limit) return absl::OkStatus();
  const char* stage = !machine.instance.running ? "the machine did not start"
                      : machine.IsSettingUp()   ? "its set-up did not finish"
                                                : "Ray did not join";
  return absl::UnknownError(absl::StrCat(stage, " within ", BriefDuration(limit),
                                         "; if it is only slow, raise boot_timeout_s"));
}

}  // namespace

void Apply(Round& round, SetupFinished event) {
  const auto found = round.state.machines.find(event.instance_id);
  if (found == round.state.machines.end() || found->second.set_up_job != event.job) return;
  Machine& machine = found->second;
  // Otherwise it is a file sync or a setup command beside a running Ray.
  const bool ends_first_setup = machine.IsSettingUp();
  if (ends_first_setup) machine.set_up_at = round.now;
  if (event.status.ok()) return;
  if (machine.record.phase == Phase::kBooting && ends_first_setup) {
    machine.set_up_error = std::move(event.status);
  } else if (machine.record.phase == Phase::kRunning) {
    round.Tell(NoticeKind::kUpdateFailed, machine, "Keeping",
               absl::StrCat("Ray runs, but an update failed: ", event.status.message()));
  }
}

void NoticeJoins(Round& round) {
  State& state = round.state;
  for (auto& [id, machine] : state.machines) {
    if (machine.record.phase != Phase::kBooting) continue;
    if (std::ssize(machine.live) >= HostCount(state, machine)) {
      const absl::Duration boot_time = round.now - machine.record.phase_since;
      round.Enter(machine, Phase::kRunning);
      if (machine.is_head || boot_time == absl::ZeroDuration()) continue;
      round.Tell(NoticeKind::kJoined, machine, "Node", "joined after " + BriefDuration(boot_time));
      ForgiveType(round, machine);
    } else if (machine.has_dead_raylet && !machine.is_head &&
               !state.settings.provider.needs_bootstrap) {
      if (!machine.unhealthy_since) machine.unhealthy_since = round.now;
    }
  }
  PauseBootTimeouts(round);
}

void StartSetUps(Round& round) {
  State& state = round.state;
  const Machine* head = state.Head();
  if (!state.settings.provider.needs_bootstrap || head == nullptr) return;
  int64_t taken = 0;
  int64_t just_started = 0;
  std::vector<Machine*> queue;
  for (auto& [id, machine] : state.machines) {
    if (NeedsSetup(state, machine)) queue.push_back(&machine);
    // A node that has joined holds no slot, since `ray start --block` never returns.
    if (machine.record.phase == Phase::kBooting && machine.IsSettingUp()) {
      taken += HostCount(state, machine);
      if (absl::AbsDuration(round.now - machine.setup_turn_at.value_or(absl::InfinitePast())) <
          absl::Seconds(1)) {
        just_started += HostCount(state, machine);
      }
    }
  }
  std::ranges::stable_sort(queue, {}, [](const Machine* one) { return one->record.phase_since; });
  for (Machine* machine : queue) {
    machine->awaits_setup_slot =
        taken >= state.settings.setup_slots || just_started >= kSetupsStartedPerSecond;
    if (machine->awaits_setup_slot) continue;
    taken += HostCount(state, *machine);
    just_started += HostCount(state, *machine);
    machine->setup_turn_at = round.now;
    machine->set_up_job = ++state.last_serial;
    round.result.commands.emplace_back(
        SetUp{machine->instance, head->instance, machine->set_up_job});
  }
}

int64_t RoomInSetupQueue(const State& state, const NodeType& type) {
  if (!state.settings.provider.needs_bootstrap) return std::numeric_limits<int64_t>::max();
  int64_t room = kHostsBoughtPerSlot * state.settings.setup_slots;
  for (const auto& [id, machine] : state.machines) {
    if (machine.record.phase == Phase::kBooting && !machine.is_head && !machine.set_up_at &&
        !machine.instance.placeholder) {
      room -= HostCount(state, machine);
    }
  }
  for (const auto& [id, launch] : state.launches) {
    const NodeType* launched = state.policy.FindType(launch.record.node_type);
    room -= launch.Outstanding() * (launched == nullptr ? 1 : launched->hosts_per_replica);
  }
  // In batches: a call for each slot that falls free would be throttled.
  if (room * 8 < state.settings.setup_slots) return 0;
  // Rounded up, so that a replica of more hosts than that can be launched.
  return (room + type.hosts_per_replica - 1) / type.hosts_per_replica;
}

void GiveUpOnFailedBoots(Round& round) {
  for (auto& [id, machine] : round.state.machines) {
    if (machine.record.phase != Phase::kBooting || machine.is_head) continue;
    if (MayHaveAnonymousRaylet(round.state, machine)) continue;
    const absl::Status failure = BootFailure(round, machine);
    if (failure.ok()) continue;
    round.Tell(NoticeKind::kBootFailed, machine, "Giving up on", failure.message());
    BackOffType(round, machine.record.node_type, WithContext(failure, id),
                machine.record.created_at);
    Remove(round, machine, ExitCause::kBootFailed, "it failed to start");
  }
}

}  // namespace autoscaler::reconciler
