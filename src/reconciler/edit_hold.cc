#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "model/brief_duration.h"
#include "model/causes.h"
#include "reconciler/reconciler.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

constexpr char kWithdrawnSuffix[] = " (before the edit)";

}  // namespace

void NoteEdit(Round& round) {
  const Policy& policy = round.state.policy;
  Limits& limits = round.state.limits;
  const auto is_tightened = [&](const auto& entry) {
    const auto& [name, max_workers] = entry;
    const NodeType* type = policy.FindType(name);
    return type == nullptr || type->max_workers < max_workers;
  };
  // Without records, nothing says how long the config has stood.
  if (limits.of_types.empty() || policy.max_workers < limits.max_workers ||
      std::ranges::any_of(limits.of_types, is_tightened)) {
    limits.tightened_at = round.now;
  }
  for (const auto& [name, spec] : round.state.specs) {
    const auto limit = limits.of_types.find(name);
    if (limit == limits.of_types.end() || limit->second == 0) continue;
    const NodeType* type = policy.FindType(name);
    if (type == nullptr || type->max_workers == 0 || type->spec_hash != spec.spec_hash) {
      round.state.types_changed_at = round.now;
    }
  }
  limits.max_workers = policy.max_workers;
  limits.of_types.clear();
  for (const NodeType& type : policy.node_types) limits.of_types[type.name] = type.max_workers;
}

void ResumeEditHold(State& state, absl::Time now) {
  std::optional<absl::Time>& since = state.limits.tightened_at;
  const bool has_acted = std::ranges::any_of(state.machines, [](const auto& entry) {
    const ExitCause cause = entry.second.record.cause;
    return cause == ExitCause::kOverLimit || cause == ExitCause::kTypeRemoved;
  });
  const Timing& timing = state.settings.timing;
  if (since && !has_acted && now > *since + timing.edit_hold + timing.snapshot_max_age) since = now;
}

void NoteWithdrawnTypes(Round& round, const Policy& before,
                        const std::map<std::string, std::string>& renames) {
  State& state = round.state;
  const auto is_offered = [&](const NodeType& old_type) {
    const NodeType* type = state.policy.FindType(old_type.name);
    return type != nullptr && type->max_workers > 0;
  };
  std::erase_if(state.withdrawn_types, is_offered);
  for (const NodeType& type : before.node_types) {
    if (type.max_workers > 0 && !renames.contains(type.name) && !is_offered(type))
      state.withdrawn_types.push_back(type);
  }
}

Plan PlanWithWithdrawnTypes(Round& round, const Snapshot& snapshot) {
  State& state = round.state;
  if (MayReportInfeasible(state, round.now)) state.withdrawn_types.clear();
  if (state.withdrawn_types.empty()) return PlanAroundNewNodes(round, snapshot);

  const Policy in_force = state.policy;
  for (NodeType type : state.withdrawn_types) {
    // Under another name, since its machines are to go all the same.
    type.labels.emplace(kNodeGroupLabel, type.name);
    type.name += kWithdrawnSuffix;
    type.min_workers = 0;
    state.fleet.unavailable_types[type.name] = "it has left the config";
    state.policy.node_types.push_back(std::move(type));
  }
  std::ranges::sort(state.policy.node_types, {}, &NodeType::name);
  Plan plan = PlanAroundNewNodes(round, snapshot);
  state.policy = in_force;

  const absl::Duration left = state.types_changed_at + round.timing().edit_hold - round.now;
  for (Unplaced& unplaced : plan.unplaced) {
    absl::string_view name = unplaced.node_type;
    if (!absl::ConsumeSuffix(&name, kWithdrawnSuffix)) continue;
    unplaced.cause = UnplacedCause::kWaiting;
    unplaced.reason = absl::StrCat("an edit has taken the type ", name,
                                   " away, and must stand for another ", BriefDuration(left));
    unplaced.node_type = std::string(name);
  }
  return plan;
}

void Apply(Round& round, EditConfirmed /*event*/) {
  round.state.limits.tightened_at.reset();
  round.state.types_changed_at = absl::InfinitePast();
  round.state.unsaved_changes = true;
}

void AnnounceHeldEdit(Round& round) {
  const std::optional<HeldEdit> held = FindHeldEdit(round.state, round.now);
  if (std::exchange(round.state.edit_is_held, held.has_value()) || !held) return;
  round.Tell({.kind = NoticeKind::kWarning,
              .count = std::ssize(held->busy),
              .message = absl::StrCat("The config would end work, and acts in ",
                                      BriefDuration(held->until - round.now),
                                      " unless the edit is undone: ", held->busy.front()->reason)});
}

bool MayReportInfeasible(const State& state, absl::Time now) {
  return now >= state.types_changed_at + state.settings.timing.edit_hold;
}

std::optional<HeldEdit> FindHeldEdit(const State& state, absl::Time now) {
  if (!state.limits.tightened_at) return std::nullopt;
  HeldEdit held{.until = *state.limits.tightened_at + state.settings.timing.edit_hold};
  if (now >= held.until) return std::nullopt;
  for (const Removal& removal : state.plan.terminate) {
    const auto machine = state.machines.find(removal.instance_id);
    if (IsEviction(removal.cause) && machine != state.machines.end() &&
        !state.IsIdle(machine->second)) {
      held.busy.push_back(&removal);
    }
  }
  return held.busy.empty() ? std::nullopt : std::optional(std::move(held));
}

}  // namespace autoscaler::reconciler
