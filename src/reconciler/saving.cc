#include "absl/strings/str_cat.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// For changes that are not worth a save of their own, and to mend a file that was damaged.
constexpr absl::Duration kLongestSavePause = absl::Minutes(1);

Records RecordsOf(const State& state) {
  Records records{.backoffs = state.backoffs,
                  .learned = state.learned,
                  .specs = state.specs,
                  .limits = state.limits,
                  .ray_session = state.ray_session};
  for (const auto& [type, time] : state.boot_times) {
    if (state.specs.contains(type)) records.boot_seconds[type] = absl::ToInt64Seconds(time);
  }
  for (const auto& [id, launch] : state.launches) records.launches.push_back(launch.record);
  records.instances.reserve(state.nodes.size());
  for (const auto& [id, node] : state.nodes) {
    if (!node.is_head) records.instances.push_back(node.record);
  }
  return records;
}

}  // namespace

void Restore(State& state, Records records, absl::Time now) {
  // The system's clock has been set back since the last save.
  if (const absl::Time latest = records.LatestEvent(); latest > now)
    records.ShiftTimes(now - latest);
  for (LaunchRecord& record : records.launches) {
    // The last run may have been killed before the call, during it or after it.
    PendingLaunch& launch = state.launches[record.request_id];
    launch = {.record = std::move(record), .unknown_since = now};
  }
  for (InstanceRecord& record : records.instances) {
    Node& node = state.nodes[record.id];
    node.instance.id = record.id;
    node.launched = true;
    if (record.phase == Phase::kRunning) node.joined_at = record.phase_since;
    // The clock may have been set forward, so the launch may be newer than its record says.
    if (record.phase == Phase::kBooting) node.unlisted_at_restart = now;
    node.record = std::move(record);
  }
  state.backoffs = std::move(records.backoffs);
  state.learned = std::move(records.learned);
  state.specs = std::move(records.specs);
  state.limits = std::move(records.limits);
  state.ray_session = std::move(records.ray_session);
  for (const auto& [type, seconds] : records.boot_seconds) {
    state.boot_times[type] = absl::Seconds(seconds);
  }
  ResumeEditHold(state, now, state);
}

void Apply(Round& round, SaveFinished input, Saves& saves) {
  if (input.status.ok() != saves.save_error.ok()) {
    round.Emit({.kind = input.status.ok() ? EventKind::kRecovered : EventKind::kWarning,
                .message = input.status.ok()
                               ? "The state file can be written again"
                               : absl::StrCat("Nothing is launched until the state can be saved: ",
                                              input.status.message())});
  }
  saves.save_error = std::move(input.status);
  if (saves.save_error.ok()) {
    saves.saving = {};
    saves.last_good_save = saves.saves_started;
  } else {
    saves.saving.Fail(round.now);
    saves.unsaved_changes = true;
  }
}

void SaveIfChanged(Round& round, Saves& saves, Inventory& inventory) {
  const State& state = round.state;
  saves.unsaved_changes |= round.needs_save;
  // A file written now would tell the next run that nothing was lost.
  if (AwaitsLostLaunches(state)) return;
  const bool wanted = saves.unsaved_changes || round.now - saves.last_save_at > kLongestSavePause;
  if (!wanted || !saves.saving.IsDue(round.now)) return;
  saves.unsaved_changes = false;
  saves.last_save_at = round.now;
  // A second write must never overtake a slow one, so this call is never given up.
  saves.saving.answer_due = absl::InfiniteFuture();
  ++saves.saves_started;
  for (auto& [id, launch] : inventory.launches) {
    if (launch.saved_by == 0) launch.saved_by = saves.saves_started;
  }
  round.result.commands.emplace_back(Save{RecordsOf(state)});
}

}  // namespace autoscaler::reconciler
