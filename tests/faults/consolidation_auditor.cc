#include "tests/faults/consolidation_auditor.h"

#include <algorithm>
#include <utility>

namespace autoscaler::faults {
namespace {

constexpr absl::Duration kOldestSurvey = absl::Seconds(20);
// A few polls of the slowest rig, each with a call there and back.
constexpr absl::Duration kTimeToOpen = absl::Seconds(45);

// Whether the request would fit if the raylet had no cordon.
bool FitsBehindCordon(world::Raylet raylet, const Request& request) {
  return raylet.Unreserve(0, absl::UnixEpoch()) && raylet.Room(request.shape) > 0;
}

}  // namespace

void ConsolidationAuditor::OnStarted(bool has_records) {
  // Only the records say which work has settled.
  if (!has_records) moved_from_.clear();
}

void ConsolidationAuditor::OnSurvey(const reconciler::SurveyTaken& taken) {
  if (!taken.survey.ok()) return;
  for (const auto& [id, occupants] : taken.survey->raylets) {
    surveys_[id] = {taken.asked_at, *occupants};
  }
}

// No edit changes it.
Consolidation ConsolidationAuditor::LevelOf(const world::Raylet& raylet) const {
  return scenario_.policy.FindType(FirstName(raylet.node().node_type))->consolidation;
}

void ConsolidationAuditor::CheckMovable(const world::Raylet& raylet,
                                        const std::vector<Occupant>& occupants) {
  const std::string& id = raylet.node().instance_id;
  if (LevelOf(raylet) != Consolidation::kMove) fail_("only `move` disturbs running work", id);
  for (const auto& [key, value] : scenario_.policy.protected_actors.labels) {
    if (Matches({{key, false, {value}}}, raylet.node().labels)) fail_("protected actors stay", id);
  }
  for (const Occupant& one : occupants) {
    if (one.kind == OccupantKind::kTask ||
        (one.kind == OccupantKind::kActor && one.pin == Pin::kNone)) {
      continue;
    }
    fail_("no node is emptied that has a bundle, or an actor that cannot restart", id);
  }
}

void ConsolidationAuditor::CheckDrain(const world::Raylet& raylet) {
  const auto survey = surveys_.find(raylet.node().node_id);
  if (survey == surveys_.end() || stage_.now() - survey->second.first > kOldestSurvey) {
    return fail_("a node's work is looked at again before its drain", raylet.node().instance_id);
  }
  CheckMovable(raylet, survey->second.second);
}

void ConsolidationAuditor::CheckRestart(const reconciler::RestartActor& restart) {
  const world::Raylet* raylet = stage_.ray.Find(restart.node_id);
  if (raylet == nullptr) return;
  if (!raylet->IsDraining()) {
    fail_("an actor is restarted only on a draining node", restart.actor_id);
  }
  CheckMovable(*raylet, stage_.ray.scheduler().OccupantsOf(*raylet));
  if (!scenario_.steady_from || stage_.elapsed() < *scenario_.steady_from) return;
  if (moved_from_.try_emplace(restart.actor_id, restart.node_id).first->second != restart.node_id) {
    fail_("under steady demand no actor moves twice", restart.actor_id);
  }
}

void ConsolidationAuditor::CheckCordons(bool is_troubled) {
  const std::map<std::string, absl::Time> before = std::exchange(blocking_since_, {});
  for (const auto& entry : stage_.ray.raylets()) {
    const auto& [id, raylet] = entry;
    if (!raylet.HasReservation()) continue;
    if (LevelOf(raylet) == Consolidation::kNone) {
      fail_("`none` cordons nothing", raylet.node().instance_id);
    }
    const auto is_kept_off = [&](const Request& request) {
      return FitsBehindCordon(entry.second, request);
    };
    if (is_troubled || stage_.now() < stage_.wakes_at ||
        std::ranges::none_of(stage_.ray.scheduler().Waiting().requests, is_kept_off)) {
      continue;
    }
    const absl::Time since = blocking_since_[id] =
        before.contains(id) ? before.at(id) : stage_.now();
    if (stage_.now() - since > kTimeToOpen) {
      fail_("a cordon opens when work waits", raylet.node().instance_id);
    }
  }
}

}  // namespace autoscaler::faults
