#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "model/status_macros.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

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
  if (seen_at - machine.record.phase_since <= limit) return absl::OkStatus();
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
  machine.set_up_at = round.now;
  if (event.status.ok()) return;
  if (machine.record.phase == Phase::kBooting) {
    machine.set_up_error = std::move(event.status);
  } else if (machine.record.phase == Phase::kRunning) {
    round.Tell(NoticeKind::kBootFailed, machine, "Keeping",
               absl::StrCat("Ray runs, but its set-up failed: ", event.status.message()));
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
}

void StartSetUps(Round& round) {
  State& state = round.state;
  const Machine* head = state.Head();
  if (!state.settings.provider.needs_bootstrap || head == nullptr) return;
  for (auto& [id, machine] : state.machines) {
    if (machine.record.phase != Phase::kBooting || !machine.instance.IsWorker() ||
        !machine.instance.running || machine.set_up_job != 0 || !machine.live.empty() ||
        MayHaveAnonymousRaylet(state, machine)) {
      continue;
    }
    machine.set_up_job = ++state.last_serial;
    round.result.commands.emplace_back(SetUp{machine.instance, head->instance, machine.set_up_job});
  }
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
