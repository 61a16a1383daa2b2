#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "model/brief_duration.h"
#include "model/causes.h"
#include "model/labels.h"
#include "model/resource_kinds.h"
#include "reconciler/passes.h"
#include "reconciler/reconciler.h"

namespace autoscaler::reconciler {
namespace {

constexpr char kWithdrawnSuffix[] = " (before the edit)";

bool IsLaunchable(const Policy& policy, const std::string& node_type) {
  const NodeType* type = policy.FindType(node_type);
  return type != nullptr && type->max_workers > 0;
}

bool LowersMaximum(const Limits& before, const Policy& policy) {
  return policy.max_workers < before.max_workers ||
         std::ranges::any_of(
             before.of_types,
             [&](const auto& entry) {
               const NodeType* type = policy.FindType(entry.first);
               return type == nullptr || type->max_workers < entry.second;
             });
}

// Whether the edit removes an offering that has a node. Swapping one listed host for another does
// that without lowering any maximum.
bool TakesOfferingInUse(const State& state, const Policy& before) {
  return std::ranges::any_of(state.nodes, [&](const auto& entry) {
    const OfferingKey key = entry.second.record.Key();
    return !key.id.empty() && !entry.second.IsLeaving() && !FindOfferingOrType(state.policy, key) &&
           (before.node_types.empty() || FindOffering(before, key));
  });
}

bool ChangesLaunchableType(const State& state) {
  return std::ranges::any_of(state.specs, [&](const auto& entry) {
    const auto& [name, spec] = entry;
    const auto limit = state.limits.of_types.find(name);
    return limit != state.limits.of_types.end() && limit->second > 0 &&
           (!IsLaunchable(state.policy, name) ||
            state.policy.FindType(name)->spec_hash != spec.spec_hash);
  });
}

bool ChangesFamily(const Policy& before, const Policy& policy) {
  return std::ranges::any_of(before.node_types, [&](const NodeType& type) {
    const NodeType* now = policy.FindType(type.name);
    return type.family && now != nullptr && now->family != type.family;
  });
}

// What Limits::withdrawn_types keeps of a type. A family becomes one type with the most of each
// resource among its machines with accelerators, and another for those without.
std::vector<NodeType> Withdrawn(const NodeType& type) {
  const NodeType kept{.name = type.name,
                      .resources = type.resources,
                      .learned_resources = type.learned_resources,
                      .first_host_resources = type.first_host_resources,
                      .labels = type.labels,
                      .max_workers = type.max_workers};
  if (!type.family || type.offerings.empty()) return {kept};
  std::map<bool, Resources> most_by_kind;
  for (const Offering& offering : type.offerings) {
    RaiseTo(most_by_kind[HasAccelerator(offering.resources)], offering.resources);
  }
  std::vector<NodeType> types;
  for (const auto& [kind, most] : most_by_kind) types.emplace_back(kept).resources = most;
  return types;
}

}  // namespace

void NoteEdit(const Round& round, const Policy& before,
              const std::map<std::string, std::string>& renames, EditHold& hold) {
  const Policy& policy = round.state.policy;
  Limits& limits = hold.limits;
  const bool takes_offering = TakesOfferingInUse(round.state, before);
  // Without saved limits the age of the config is unknown, so treat it as just edited.
  if (limits.of_types.empty() || LowersMaximum(limits, policy) || takes_offering) {
    limits.tightened_at = round.now;
  }

  if (MayReportInfeasible(round.state, round.now)) limits.withdrawn_types.clear();
  if (takes_offering || ChangesLaunchableType(round.state) || ChangesFamily(before, policy)) {
    limits.types_changed_at = round.now;
  }
  std::erase_if(limits.withdrawn_types,
                [&](const NodeType& type) { return IsLaunchable(policy, type.name); });
  for (const NodeType& type : before.node_types) {
    if (type.max_workers == 0 || renames.contains(type.name) || IsLaunchable(policy, type.name))
      continue;
    std::ranges::move(Withdrawn(type), std::back_inserter(limits.withdrawn_types));
  }

  limits.max_workers = policy.max_workers;
  limits.of_types.clear();
  for (const NodeType& type : policy.node_types) limits.of_types[type.name] = type.max_workers;
}

void ResumeEditHold(const State& state, absl::Time now, EditHold& hold) {
  std::optional<absl::Time>& since = hold.limits.tightened_at;
  const bool has_acted = std::ranges::any_of(state.nodes, [](const auto& entry) {
    const std::optional<RemovalCause> cause = entry.second.record.cause;
    return cause && RulesOf(*cause).waits_for_edit;
  });
  const Timing& timing = state.settings.timing;
  if (since && !has_acted && now > *since + timing.edit_hold + timing.snapshot_max_age) since = now;
}

std::optional<Policy> PolicyWithWithdrawnTypes(const Round& round, Fleet& fleet) {
  const State& state = round.state;
  if (state.limits.withdrawn_types.empty() || MayReportInfeasible(state, round.now))
    return std::nullopt;
  Policy policy = state.policy;
  for (NodeType type : state.limits.withdrawn_types) {
    // Renamed, so that the planner still removes the existing nodes of the withdrawn type.
    type.labels.emplace(kNodeGroupLabel, type.name);
    type.name += kWithdrawnSuffix;
    fleet.unavailable_types[type.name] = "it has left the config";
    policy.node_types.push_back(std::move(type));
  }
  std::ranges::sort(policy.node_types, {}, &NodeType::name);
  return policy;
}

void ExplainWithdrawnTypes(const Round& round, Plan& plan) {
  const absl::Duration left =
      *round.state.limits.types_changed_at + round.timing().edit_hold - round.now;
  for (Unplaced& unplaced : plan.unplaced) {
    absl::string_view name = unplaced.node_type;
    if (!absl::ConsumeSuffix(&name, kWithdrawnSuffix)) continue;
    unplaced.cause = UnplacedCause::kWaiting;
    unplaced.reason = absl::StrCat("an edit has taken the type ", name,
                                   " away, and must stand for another ", BriefDuration(left));
    unplaced.node_type = std::string(name);
    unplaced.lacks_price = false;
  }
}

void Apply(Round& round, EditConfirmed /*input*/, EditHold& hold) {
  hold.limits.tightened_at.reset();
  hold.limits.types_changed_at.reset();
  round.needs_save = true;
}

void AnnounceHeldEdit(Round& round, EditHold& hold) {
  const std::optional<HeldEdit> held = FindHeldEdit(round.state, round.now);
  if (std::exchange(hold.edit_is_held, held.has_value()) || !held) return;
  round.Emit({.kind = EventKind::kWarning,
              .count = std::ssize(held->busy),
              .message = absl::StrCat("The config would end work, and acts in ",
                                      BriefDuration(held->until - round.now),
                                      " unless the edit is undone: ", held->busy.front()->reason)});
}

bool MayReportInfeasible(const State& state, absl::Time now) {
  const std::optional<absl::Time> since = state.limits.types_changed_at;
  return !since || now >= *since + state.settings.timing.edit_hold;
}

std::optional<HeldEdit> FindHeldEdit(const State& state, absl::Time now) {
  if (!state.limits.tightened_at) return std::nullopt;
  HeldEdit held{.until = *state.limits.tightened_at + state.settings.timing.edit_hold};
  if (now >= held.until) return std::nullopt;
  for (const Removal& removal : state.plan.terminate) {
    const auto node = state.nodes.find(removal.instance_id);
    if (RulesOf(removal.cause).waits_for_edit && node != state.nodes.end() &&
        !state.IsIdle(node->second)) {
      held.busy.push_back(&removal);
    }
  }
  return held.busy.empty() ? std::nullopt : std::optional(std::move(held));
}

}  // namespace autoscaler::reconciler
