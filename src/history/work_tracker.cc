#include "history/work_tracker.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "model/resource_kinds.h"

namespace autoscaler::history {
namespace {

// All nodes report a group's bundles within this time of the first, and of its leaving the queue.
constexpr absl::Duration kGroupSlack = absl::Seconds(3);

struct BundleResource {
  absl::string_view name;
  int index = 0;
  absl::string_view group_id;
};

// Ray shows a placed bundle as the resources NAME_group_INDEX_ID.
std::optional<BundleResource> ParseBundleResource(absl::string_view text) {
  if (!IsGroupResource(text)) return std::nullopt;
  BundleResource parsed{.group_id = text.substr(text.rfind('_') + 1)};
  text.remove_suffix(parsed.group_id.size() + 1);
  const size_t before_index = text.rfind('_');
  parsed.name = text.substr(0, before_index);
  const bool is_indexed = absl::SimpleAtoi(text.substr(before_index + 1), &parsed.index) &&
                          absl::ConsumeSuffix(&parsed.name, "_group");
  return is_indexed && parsed.name != "bundle" ? std::optional(parsed) : std::nullopt;
}

bool IsCordoned(const reconciler::State& state, const RayNode& raylet) {
  return raylet.is_cordoned ||
         (!state.settings.observe_only && state.cordons.contains(raylet.node_id));
}

uint64_t UsageOf(const reconciler::State& state, const reconciler::Node& node) {
  uint64_t usage = node.occupancy.usage;
  for (const size_t raylet : node.live) {
    const RayNode& seen = state.snapshot.nodes[raylet];
    if (!seen.group_ids.empty()) usage = absl::HashOf(usage, seen.group_ids);
    if (IsCordoned(state, seen)) ++usage;
  }
  return usage;
}

}  // namespace

void WorkTracker::Observe(const reconciler::State& state, absl::Time now) {
  queues_.Observe(state.snapshot.demand.requests, now);
  // Both maps are in the order of the ids.
  auto machine = machines_.begin();
  const auto lose_machine = [&] {
    machine->second.work.Update({.now = now, .labels = Labels()}, queues_, log_);
    LeaveGroups(machine->second);
    machine = machines_.erase(machine);
  };
  for (const auto& [id, node] : state.nodes) {
    while (machine != machines_.end() && machine->first < id) lose_machine();
    machine = machines_.try_emplace(machine, id);
    Look(state, node, now, machine->second);
    ++machine;
  }
  while (machine != machines_.end()) lose_machine();
  FollowGroups(state.snapshot.demand.groups, now);
}

void WorkTracker::Look(const reconciler::State& state, const reconciler::Node& node, absl::Time now,
                       Machine& machine) {
  const reconciler::Occupancy& occupancy = node.occupancy;
  const uint64_t usage = UsageOf(state, node);
  const bool has_survey =
      std::exchange(machine.surveyed_at, occupancy.surveyed_at) != occupancy.surveyed_at &&
      occupancy.error.ok();
  if (std::exchange(machine.usage, usage) == usage && !has_survey) return;

  LeaveGroups(machine);
  const Labels no_labels;
  NodeView view{
      .now = now,
      .labels = node.live.empty() ? no_labels : state.snapshot.nodes[node.live.front()].labels,
      .survey = has_survey ? &occupancy.occupants : nullptr,
      .is_surveyed = occupancy.error.ok() && state.survey_error.ok()};
  for (const size_t index : node.live) {
    const RayNode& raylet = state.snapshot.nodes[index];
    AddTo(view.held, HeldByWork(raylet));
    AddTo(view.held, NoteBundles(raylet, now, machine), -1);
    view.is_cordoned |= IsCordoned(state, raylet);
    view.is_kept_busy |= raylet.status == NodeStatus::kBusy && !node.is_head;
  }
  for (const auto& [name, amount] : Resources(view.held)) {
    if (amount < Amount()) view.held.Set(name, Amount());
  }
  view.is_kept_busy &= machine.group_ids.empty();
  machine.work.Update(view, queues_, log_);
}

Resources WorkTracker::NoteBundles(const RayNode& raylet, absl::Time now, Machine& machine) {
  Resources sum;
  for (const auto& [name, amount] : raylet.total) {
    const std::optional<BundleResource> part = ParseBundleResource(name.text());
    if (!part || amount.IsZero() || !IsTypeResource(part->name)) continue;
    sum.Set(part->name, sum.Get(part->name) + amount);
    const std::string id(part->group_id);
    GroupWatch& group = WatchOf(id, now);
    group.bundles[part->index].Set(part->name, amount);
    if (std::ranges::count(machine.group_ids, id) > 0) continue;
    machine.group_ids.push_back(id);
    ++group.machines;
  }
  return sum;
}

void WorkTracker::LeaveGroups(Machine& machine) {
  for (const std::string& id : std::exchange(machine.group_ids, {})) --groups_.at(id).machines;
}

WorkTracker::GroupWatch& WorkTracker::WatchOf(const std::string& group_id, absl::Time now) {
  const auto [entry, is_new] = groups_.try_emplace(group_id);
  if (is_new) entry->second.piece.submitted = now;
  return entry->second;
}

void WorkTracker::FollowGroups(const std::vector<Group>& pending, absl::Time now) {
  for (const Group& group : pending) {
    GroupWatch& watch = WatchOf(group.id, now);
    watch.strategy = group.strategy;
    watch.waited_at = now;
    if (!watch.requested.empty() || group.alternatives.empty()) continue;
    for (const Request& bundle : group.alternatives.front()) {
      watch.requested.push_back(ReplayableShape(bundle.shape));
    }
  }
  for (auto& [id, group] : groups_) {
    Piece& piece = group.piece;
    if (group.machines == 0 || piece.run != 0) continue;
    if (piece.kind == nullptr) {
      piece.started = now;
      piece.settles_at = now + kGroupSlack;
    }
    WorkKind kind{.type = WorkKind::Type::kGroup, .strategy = group.strategy};
    for (const auto& [index, resources] : group.bundles) {
      const auto requested = std::ranges::find(group.requested, resources, &Shape::resources);
      kind.shapes.push_back(requested == group.requested.end() ? Shape{resources} : *requested);
    }
    piece.kind = log_.Intern(std::move(kind));
  }
  std::erase_if(groups_, [&](const auto& entry) {
    const GroupWatch& group = entry.second;
    if (group.machines > 0) return false;
    if (group.piece.kind == nullptr) return now - group.waited_at > kGroupSlack;
    log_.ended.push_back({group.piece, now});
    return true;
  });
}

void WorkTracker::ForEachRunning(const std::function<void(Piece&)>& visit) {
  for (auto& [id, machine] : machines_) std::ranges::for_each(machine.work.pieces(), visit);
  for (auto& [id, group] : groups_) {
    if (group.piece.kind != nullptr) visit(group.piece);
  }
}

void WorkTracker::ForgetUnusedKinds() {
  absl::flat_hash_set<const WorkKind*> used;
  ForEachRunning([&](const Piece& piece) { used.insert(piece.kind); });
  for (const EndedPiece& piece : log_.ended) used.insert(piece.kind);
  std::erase_if(log_.kinds, [&](const WorkKind& kind) { return !used.contains(&kind); });
}

}  // namespace autoscaler::history
