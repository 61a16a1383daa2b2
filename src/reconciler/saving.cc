#include "absl/strings/str_cat.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

// The spend changes all the time, and is not worth a save of its own more often than this.
constexpr absl::Duration kSpendSaveInterval = absl::Minutes(1);

Records RecordsOf(const State& state) {
  Records records{.back_offs = state.back_offs,
                  .learned = state.learned,
                  .specs = state.specs,
                  .limits = state.limits,
                  .ray_session = state.ray_session,
                  .spend = state.spend};
  for (const auto& [id, launch] : state.launches) records.launches.push_back(launch.record);
  records.instances.reserve(state.machines.size());
  for (const auto& [id, machine] : state.machines) {
    if (!machine.is_head) records.instances.push_back(machine.record);
  }
  return records;
}

}  // namespace

void Restore(State& state, Records records, absl::Time now) {
  for (LaunchRecord& record : records.launches) {
    // The last run may have been killed before the call, during it or after it.
    PendingLaunch& launch = state.launches[record.request_id];
    launch = {.record = std::move(record), .unknown_since = now};
  }
  for (InstanceRecord& record : records.instances) {
    Machine& machine = state.machines[record.id];
    machine.instance.id = record.id;
    machine.launched = true;
    machine.record = std::move(record);
  }
  state.back_offs = std::move(records.back_offs);
  state.learned = std::move(records.learned);
  state.specs = std::move(records.specs);
  state.limits = std::move(records.limits);
  state.ray_session = std::move(records.ray_session);
  state.spend = records.spend;
  ResumeEditHold(state, now);
}

void Apply(Round& round, SaveFinished event) {
  State& state = round.state;
  if (event.status.ok() != state.save_error.ok()) {
    round.Tell({.kind = event.status.ok() ? NoticeKind::kRecovered : NoticeKind::kWarning,
                .message = event.status.ok()
                               ? "The state file can be written again"
                               : absl::StrCat("Nothing is launched until the state can be saved: ",
                                              event.status.message())});
  }
  state.save_error = std::move(event.status);
  if (state.save_error.ok()) {
    state.saving = {};
    state.last_good_save = state.saves_started;
  } else {
    state.saving.Fail(round.now);
    state.unsaved_changes = true;
  }
}

void SaveIfChanged(Round& round) {
  State& state = round.state;
  // A file written now would tell the next run that nothing was lost.
  if (AwaitsLostLaunches(state)) return;
  const bool wanted = state.unsaved_changes || round.now - state.last_save_at > kSpendSaveInterval;
  if (!wanted || !state.saving.IsDue(round.now)) return;
  state.unsaved_changes = false;
  state.last_save_at = round.now;
  // A second write must never overtake a slow one, so this call is never given up.
  state.saving.answer_due = absl::InfiniteFuture();
  ++state.saves_started;
  for (auto& [id, launch] : state.launches) {
    if (launch.saved_by == 0) launch.saved_by = state.saves_started;
  }
  round.result.commands.emplace_back(Save{RecordsOf(state)});
}

}  // namespace autoscaler::reconciler
