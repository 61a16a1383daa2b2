#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

// Calls `visit` with the record of every machine and every launch.
template <typename Visit>
void ForEachRecord(State& state, const Visit& visit) {
  for (auto& [id, machine] : state.machines) visit(machine.record);
  for (auto& [id, launch] : state.launches) visit(launch.record);
}

void RecogniseFormat1Specs(State& state) {
  std::map<std::pair<std::string, std::string>, std::string> specs;
  for (const NodeType& type : state.policy.node_types) {
    specs[{type.name, Format1Spec(type)}] = type.spec_hash;
    // For a type that was renamed together with the upgrade.
    specs[{"", Format1Spec(type)}] = type.spec_hash;
  }
  const auto recognise = [&](const std::string& node_type, std::string& spec_hash) {
    auto found = specs.find({node_type, spec_hash});
    if (found == specs.end()) found = specs.find({"", spec_hash});
    if (found != specs.end()) spec_hash = found->second;
  };
  ForEachRecord(state,
                [&](auto& record) { recognise(record.node_type, record.launched_as.spec_hash); });
  for (auto& [name, learned] : state.learned) recognise(name, learned.spec_hash);
}

using Renames = std::map<std::string, std::string>;

// All at once, because one type may take the name that another gives up.
template <typename Map>
void RenameKeys(Map& map, const Renames& renames) {
  Map moved;
  for (const auto& [from, to] : renames) {
    if (auto entry = map.extract(from)) moved.emplace(to, std::move(entry.mapped()));
  }
  moved.merge(map);
  map = std::move(moved);
}

void MoveLaunch(PendingLaunch& launch, const std::string& node_type) {
  launch.record.node_type = node_type;
  // The call would have other tags now, so it cannot be repeated.
  launch.record.abandoned = true;
}

void Rename(Round& round, const Renames& renames) {
  State& state = round.state;
  std::map<std::string, int64_t> machines;
  for (auto& [id, machine] : state.machines) {
    const auto renamed = renames.find(machine.record.node_type);
    if (renamed == renames.end()) continue;
    machine.SetType(renamed->second);
    ++machines[renamed->first];
  }
  for (auto& [id, launch] : state.launches) {
    const auto renamed = renames.find(launch.record.node_type);
    if (renamed != renames.end()) MoveLaunch(launch, renamed->second);
  }
  RenameKeys(state.back_offs, renames);
  RenameKeys(state.learned, renames);
  RenameKeys(state.specs, renames);
  RenameKeys(state.limits.of_types, renames);
  for (const auto& [from, count] : machines) {
    const std::string& to = renames.at(from);
    round.Tell({.kind = NoticeKind::kAdopted,
                .node_type = to,
                .count = count,
                .message = absl::StrCat(from, " is now called ", to, ", and keeps its machines")});
  }
}

// A type that changed its spec along with its name is no rename, but its earlier machines may be
// just what the new type declares.
void RehomeByOwnSpec(State& state) {
  const auto new_home = [&](const auto& record) -> const NodeType* {
    if (state.policy.FindType(record.node_type) != nullptr) return nullptr;
    const NodeType* type = FindTypeLike(state.policy, record.launched_as);
    return type != nullptr && !state.specs.contains(type->name) ? type : nullptr;
  };
  for (auto& [id, machine] : state.machines) {
    if (const NodeType* type = new_home(machine.record)) machine.SetType(type->name);
  }
  for (auto& [id, launch] : state.launches) {
    if (const NodeType* type = new_home(launch.record)) MoveLaunch(launch, type->name);
  }
}

// Notes the new specs. What failed or was learned under another spec no longer holds.
void UpdateSpecs(State& state) {
  std::set<std::string> in_use;
  ForEachRecord(state, [&](const auto& record) { in_use.insert(record.node_type); });
  std::erase_if(state.specs, [&](const auto& entry) {
    return !in_use.contains(entry.first) && state.policy.FindType(entry.first) == nullptr;
  });
  for (const NodeType& type : state.policy.node_types) {
    const auto before = state.specs.find(type.name);
    if (before != state.specs.end() && before->second.spec_hash != type.spec_hash) {
      state.back_offs.erase(type.name);
      state.short_joins.erase(type.name);
      std::erase_if(state.landing.misses,
                    [&](const auto& entry) { return entry.second.types.contains(type.name); });
    }
    state.specs[type.name] = LaunchedAsOf(type);
  }
  std::erase_if(state.back_offs,
                [&](const auto& entry) { return state.policy.FindType(entry.first) == nullptr; });
  // A type that is gone may be back in a moment.
  std::erase_if(state.learned, [&](const auto& entry) {
    const auto spec = state.specs.find(entry.first);
    return spec == state.specs.end() || spec->second.spec_hash != entry.second.spec_hash;
  });
}

// The type that a machine belongs to if no config that the daemon knows of had its tag's name.
const NodeType* FindRenamedType(const State& state, const Machine& machine) {
  const InstanceRecord& record = machine.record;
  if (!machine.is_head) return FindTypeLike(state.policy, record.launched_as);
  const NodeType* type = state.policy.FindType(state.policy.head_node_type);
  const std::string& spec_hash = record.launched_as.spec_hash;
  return type != nullptr && (spec_hash.empty() || spec_hash == type->spec_hash) ? type : nullptr;
}

void FollowPrice(const NodeType* type, LaunchedAs& launched_as) {
  if (type == nullptr || !type->price_per_hour) return;
  if (launched_as.spec_hash == type->spec_hash || !launched_as.price_per_hour) {
    launched_as.price_per_hour = type->price_per_hour;
  }
}

}  // namespace

bool IsCurrent(const State& state, absl::string_view node_type, const LaunchedAs& launched_as) {
  const NodeType* type = state.policy.FindType(node_type);
  return type != nullptr && type->spec_hash == launched_as.spec_hash;
}

void MatchToType(const State& state, Machine& machine) {
  InstanceRecord& record = machine.record;
  const NodeType* type = state.policy.FindType(record.node_type);
  if (type == nullptr && !state.specs.contains(record.node_type) &&
      state.settings.follows_renames) {
    type = FindRenamedType(state, machine);
    if (type != nullptr) machine.SetType(type->name);
  }
  if (type != nullptr && record.launched_as.spec_hash.empty()) {
    record.launched_as.spec_hash = type->spec_hash;
  }
  FollowPrice(type, record.launched_as);
}

void Apply(Round& round, PolicyLoaded event) {
  State& state = round.state;
  const Policy before = std::exchange(state.policy, std::move(event.policy));
  state.awaits_type_facts = event.awaits_type_facts;
  for (NodeType& type : state.policy.node_types) type.spec_hash = SpecHash(type);
  RecogniseFormat1Specs(state);
  Renames renames;
  if (state.settings.follows_renames)
    renames = FindRenames(state.specs, state.limits.of_types, state.policy);
  Rename(round, renames);
  if (state.settings.follows_renames) RehomeByOwnSpec(state);
  NoteEdit(round);
  NoteWithdrawnTypes(round, before, renames);

  for (auto& [id, machine] : state.machines) MatchToType(state, machine);
  for (auto& [id, launch] : state.launches) {
    // The price of a call that may be repeated is among its tags, and must stay.
    if (launch.record.abandoned) {
      FollowPrice(state.policy.FindType(launch.record.node_type), launch.record.launched_as);
    }
  }
  UpdateSpecs(state);
  FillInLearned(state);
  state.unsaved_changes = true;
}

}  // namespace autoscaler::reconciler
