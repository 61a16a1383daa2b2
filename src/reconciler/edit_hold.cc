#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "model/causes.h"
#include "reconciler/reconciler.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {

void NoteEdit(Round& round, const std::map<std::string, std::string>& renames) {
  const Policy& policy = round.state.policy;
  Limits& limits = round.state.limits;
  const auto is_tightened = [&](const auto& entry) {
    const auto& [name, max_workers] = entry;
    const auto renamed = renames.find(name);
    const NodeType* type = policy.FindType(renamed == renames.end() ? name : renamed->second);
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
