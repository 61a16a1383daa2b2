#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "catalog/renames.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// Calls `visit` with the record of every node and every launch.
template <typename Visit>
void ForEachRecord(State& state, const Visit& visit) {
  for (auto& [id, node] : state.nodes) visit(node.record);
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
  for (auto& [key, learned] : state.learned) recognise(key.node_type, learned.spec_hash);
}

// State files of formats 1 and 2 store each listed host of the provider `local` as a node type.
void RecogniseHostsStoredAsTypes(State& state) {
  for (const OfferingRef& offering : OfferingsOf(state.policy)) {
    const std::string& host = offering.id();
    if (offering.own_limit() != 1 || state.policy.FindType(host) != nullptr) continue;
    const auto move_key = [&](auto& by_offering) {
      if (auto entry = by_offering.extract({host})) by_offering[offering.key()] = entry.mapped();
    };
    move_key(state.backoffs);
    move_key(state.learned);
    state.specs.erase(host);
    state.limits.of_types.erase(host);
  }
  for (auto& [id, launch] : state.launches) {
    const auto host = catalog::FindFixedHost(state.policy, launch.record.node_type);
    if (!host || state.policy.FindType(launch.record.node_type) != nullptr) continue;
    launch.record.node_type = host->type().name;
    launch.record.launched_as = LaunchedAsOf(*host);
    launch.record.abandoned = true;
  }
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

template <typename T>
void RenameKeys(std::map<OfferingKey, T>& map, const Renames& renames) {
  std::map<OfferingKey, T> moved;
  std::erase_if(map, [&](const auto& entry) {
    const auto renamed = renames.find(entry.first.node_type);
    if (renamed != renames.end()) moved[{renamed->second, entry.first.id}] = entry.second;
    return renamed != renames.end();
  });
  moved.merge(map);
  map = std::move(moved);
}

void MoveLaunch(PendingLaunch& launch, const std::string& node_type) {
  launch.record.node_type = node_type;
  // The call would have other tags now, so it cannot be repeated.
  launch.record.abandoned = true;
}

void Rename(Round& round, const Renames& renames, State& state) {
  std::map<std::string, int64_t> nodes;
  for (auto& [id, node] : state.nodes) {
    const auto renamed = renames.find(node.record.node_type);
    if (renamed == renames.end()) continue;
    node.SetType(renamed->second);
    ++nodes[renamed->first];
  }
  for (auto& [id, launch] : state.launches) {
    const auto renamed = renames.find(launch.record.node_type);
    if (renamed != renames.end()) MoveLaunch(launch, renamed->second);
  }
  RenameKeys(state.backoffs, renames);
  RenameKeys(state.early_deaths, renames);
  RenameKeys(state.short_joins, renames);
  RenameKeys(state.learned, renames);
  RenameKeys(state.specs, renames);
  RenameKeys(state.boot_times, renames);
  RenameKeys(state.limits.of_types, renames);
  for (const auto& [from, count] : nodes) {
    const std::string& to = renames.at(from);
    round.Emit({.kind = EventKind::kAdopted,
                .node_type = to,
                .count = count,
                .message = absl::StrCat(from, " is now called ", to, ", and keeps its machines")});
  }
}

// A type whose name and spec both changed is not a rename. But a node that was launched with
// exactly the spec of a new type moves to that type.
void RehomeByOwnSpec(State& state) {
  const auto new_home = [&](const auto& record) -> const NodeType* {
    if (state.policy.FindType(record.node_type) != nullptr) return nullptr;
    const NodeType* type = catalog::FindTypeLike(state.policy, record.launched_as);
    return type != nullptr && !state.specs.contains(type->name) ? type : nullptr;
  };
  for (auto& [id, node] : state.nodes) {
    if (const NodeType* type = new_home(node.record)) node.SetType(type->name);
  }
  for (auto& [id, launch] : state.launches) {
    if (const NodeType* type = new_home(launch.record)) MoveLaunch(launch, type->name);
  }
}

// Records the new specs, and drops the backoffs, misses and learned sizes of types that changed.
void UpdateSpecs(absl::Time now, State& state) {
  std::set<std::string> in_use;
  ForEachRecord(state, [&](const auto& record) { in_use.insert(record.node_type); });
  std::erase_if(state.specs, [&](const auto& entry) {
    return !in_use.contains(entry.first) && state.policy.FindType(entry.first) == nullptr;
  });
  for (const NodeType& type : state.policy.node_types) {
    const auto before = state.specs.find(type.name);
    const LaunchedAs current = LaunchedAsOf({type, nullptr});
    if (before != state.specs.end() &&
        (before->second.spec_hash != type.spec_hash || IsOutdated(before->second, current))) {
      if (!state.settings.observe_only) state.edited_at[type.name] = now;
      const auto is_of_type = [&](const OfferingKey& key) { return key.node_type == type.name; };
      std::erase_if(state.backoffs, [&](const auto& entry) { return is_of_type(entry.first); });
      std::erase_if(state.early_deaths, [&](const auto& entry) { return is_of_type(entry.first); });
      std::erase_if(state.short_joins, [&](const auto& entry) { return is_of_type(entry.first); });
      std::erase_if(state.surcharges, [&](const auto& entry) { return is_of_type(entry.first); });
      state.family_troubles.erase(type.name);
      std::erase_if(state.landing.misses, [&](const auto& entry) {
        return std::ranges::any_of(entry.second.offerings, is_of_type);
      });
    }
    state.specs[type.name] = current;
  }
  std::erase_if(state.backoffs, [&](const auto& entry) {
    const auto& [scope, backoff] = entry;
    if (scope.node_type.empty()) return now > backoff.until + absl::Hours(1);
    // A family's offerings may be yet to be listed.
    const NodeType* type = state.policy.FindType(scope.node_type);
    return !(type != nullptr && type->family) && !FindOffering(state.policy, scope);
  });
  // A spec of format 1 is recognised only together with the provider's facts.
  if (state.awaits_type_facts) return;
  // A removed type keeps its learned sizes while it has nodes, since the edit may be undone.
  std::erase_if(state.learned, [&](const auto& entry) {
    const auto spec = state.specs.find(entry.first.node_type);
    return spec == state.specs.end() || spec->second.spec_hash != entry.second.spec_hash;
  });
}

// Finds a type by spec, for a node whose type name is in no config that the daemon has seen.
const NodeType* FindRenamedType(const State& state, const Node& node) {
  const InstanceRecord& record = node.record;
  if (!node.is_head) return catalog::FindTypeLike(state.policy, record.launched_as);
  const NodeType* type = state.policy.FindType(state.policy.head_node_type);
  const std::string& spec_hash = record.launched_as.spec_hash;
  return type != nullptr && (spec_hash.empty() || spec_hash == type->spec_hash) ? type : nullptr;
}

void FollowPrice(const Policy& policy, const std::string& node_type, LaunchedAs& launched_as) {
  const auto offering = FindOffering(policy, {node_type, launched_as.offering});
  if (!offering || !offering->price_per_hour()) return;
  if (launched_as.spec_hash == offering->type().spec_hash || !launched_as.price_per_hour) {
    launched_as.price_per_hour = offering->price_per_hour();
  }
}

// A fixed host belongs to whichever type lists it now, and keeps its Ray when it moves.
void FollowFixedHost(const Policy& policy, Node& node) {
  InstanceRecord& record = node.record;
  if (FindOfferingOrType(policy, record.Key())) return;
  const auto host = catalog::FindFixedHost(policy, record.Key().Name());
  if (!host) return;
  record.launched_as.offering = host->id();
  node.SetType(host->type().name);
}

}  // namespace

bool IsCurrent(const State& state, const std::string& node_type, const LaunchedAs& launched_as) {
  const auto offering = FindOffering(state.policy, {node_type, launched_as.offering});
  return offering && offering->type().spec_hash == launched_as.spec_hash;
}

void MatchToType(const State& state, Node& node) {
  InstanceRecord& record = node.record;
  FollowFixedHost(state.policy, node);
  const NodeType* type = state.policy.FindType(record.node_type);
  if (type == nullptr && !state.specs.contains(record.node_type) &&
      state.settings.follows_renames) {
    type = FindRenamedType(state, node);
    if (type != nullptr) node.SetType(type->name);
  }
  if (type != nullptr && record.launched_as.spec_hash.empty()) {
    record.launched_as.spec_hash = type->spec_hash;
  }
  if (type != nullptr && record.launched_as.image_hash.empty()) {
    record.launched_as.image_hash = ImageHash(type->image);
  }
  FollowPrice(state.policy, record.node_type, record.launched_as);
}

void Apply(Round& round, PolicyLoaded input, State& state) {
  // An edit is judged by the limits that are declared, and not by those of the hour.
  for (size_t index = 0; index < state.declared.node_types.size(); ++index) {
    state.policy.node_types[index].max_workers = state.declared.node_types[index].max_workers;
  }
  state.declared = std::move(input.policy);
  state.facts = std::move(input.facts);
  state.awaits_type_facts = input.awaits_type_facts;
  if (input.provider) state.settings.provider = *std::move(input.provider);
  // Leave out the learned resources until the renames below have moved them to the right types.
  const Policy before =
      std::exchange(state.policy, catalog::PolicyInForce(state.declared, state.facts));

  RecogniseFormat1Specs(state);
  RecogniseHostsStoredAsTypes(state);
  Renames renames;
  if (state.settings.follows_renames) {
    renames = catalog::FindRenames(state.specs, state.limits.of_types, state.policy);
    Rename(round, renames, state);
    RehomeByOwnSpec(state);
  }
  for (auto& [id, node] : state.nodes) MatchToType(state, node);
  for (auto& [id, launch] : state.launches) {
    // A retried launch call must have the same tags, price included, so only abandoned ones change.
    LaunchRecord& record = launch.record;
    if (record.abandoned) FollowPrice(state.policy, record.node_type, record.launched_as);
  }
  NoteEdit(round, before, renames, state);
  UpdateSpecs(round.now, state);
  state.policy = catalog::PolicyInForce(state.declared, state.facts, state.learned);
  round.needs_save = true;
}

}  // namespace autoscaler::reconciler
