// The guard against buying nodes without end for work that never runs on them.
//
// 1. A miss: a node joins that cannot hold the work it was bought for, or a node that could hold it
//    stays idle while the work stays pending.
// 2. The work is set aside, so its nodes go when their idle timeout ends. One unit is still planned
//    for, on the types that it has not missed.
// 3. If such a node takes work, the rest follows. If not, that type is missed too.
// 4. After a pause that doubles each time, the missed types get a trial again.
// 5. Ray also leaves nodes idle while the first workers are slow to start, as under a large
//    runtime_env. So the first time that the queue moves, the miss is forgiven.

#include "reconciler/landing.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "model/resource_kinds.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

constexpr absl::Duration kFirstPauseAfterMiss = absl::Minutes(10);
constexpr int kMaxPauseDoublings = 6;
// Demand flickers, so a miss outlives its work by this much.
constexpr absl::Duration kMissOutlivesWork = absl::Seconds(5);

void NoteMiss(Round& round, const WorkKey& key, int64_t count, const Machine& machine,
              absl::string_view what_happened) {
  State& state = round.state;
  const std::string& type = machine.record.node_type;
  Miss& miss = state.landing.misses[key];
  if (miss.types.empty()) {
    miss.retry_at =
        round.now + kFirstPauseAfterMiss * (1 << std::min(miss.retries, kMaxPauseDoublings));
  }
  miss.count = count;
  miss.is_on_trial = true;
  miss.since = miss.last_pending_at = round.now;
  miss.reason = absl::StrCat(machine.record.id, " (", type, ") ", what_happened);
  for (const size_t node : machine.live) {
    miss.node_groups.insert(NodeGroupOf(state.snapshot.nodes[node].labels, type));
  }
  if (const NodeType* config = state.policy.FindType(type)) {
    miss.node_groups.insert(NodeGroupOf(config->labels, type));
  }
  if (!miss.types.insert(type).second) return;
  const auto* shape = std::get_if<Shape>(&key);
  round.Tell({.kind = NoticeKind::kWarning,
              .node_type = type,
              .instance_id = machine.record.id,
              .message = absl::StrCat(
                  "Launching no more ", type, " for ",
                  shape ? shape->ToString() : "placement group " + std::get<std::string>(key), ": ",
                  miss.reason)});
}

// Whether the type's size, which this node has just corrected, still promises room that the node
// does not have for the shape.
bool BreaksPromise(const State& state, const Machine& machine, const Shape& shape) {
  const NodeType& type = *state.policy.FindType(machine.record.node_type);
  return Covers(type.HostResources().OverriddenBy(type.first_host_resources), shape.resources) &&
         std::ranges::none_of(machine.live, [&](size_t index) {
           const RayNode& node = state.snapshot.nodes[index];
           const auto matches = [&](const LabelSelector& wanted) {
             return Matches(wanted, node.labels);
           };
           return Covers(node.total, shape.resources) &&
                  (shape.selectors.empty() || std::ranges::any_of(shape.selectors, matches));
         });
}

void JudgeNewNode(Round& round, const Machine& machine, const PendingIndex& pending) {
  State& state = round.state;
  const InstanceRecord& record = machine.record;
  const auto awaited = state.landing.awaited.find(record.node_type);
  if (awaited == state.landing.awaited.end() ||
      !IsCurrent(state, record.node_type, record.launched_as)) {
    return;
  }
  // A node that is short of resources is for learning.cc to judge.
  const Resources size = state.policy.FindType(record.node_type)->HostResources();
  if (std::ranges::any_of(machine.live, [&](size_t node) {
        return !Covers(state.snapshot.nodes[node].total, size);
      }))
    return;
  for (const WorkKey& key : awaited->second) {
    const auto work = pending.by_key.find(key);
    if (work == pending.by_key.end()) continue;
    if (std::ranges::all_of(
            ShapesOf(state.snapshot.demand, work->second.first),
            [&](const Shape* shape) { return BreaksPromise(state, machine, *shape); })) {
      NoteMiss(round, key, work->second.count, machine,
               "was launched for it, but lacks a label or a resource that it asks for");
      state.landing.misses[key].is_certain = true;
    }
  }
}

// Whether a node that was launched for the trial has taken work.
bool HasPassedTrial(const State& state, const WorkKey& key, const Miss& miss) {
  return std::ranges::any_of(state.machines, [&](const auto& entry) {
    const InstanceRecord& record = entry.second.record;
    const auto awaited = state.landing.awaited.find(record.node_type);
    return record.phase == Phase::kRunning && record.created_at >= miss.since &&
           !miss.types.contains(record.node_type) && !state.IsIdle(entry.second) &&
           awaited != state.landing.awaited.end() && awaited->second.contains(key);
  });
}

}  // namespace

std::string NodeGroupOf(const Labels& labels, const std::string& node_type) {
  const auto label = labels.find(kNodeGroupLabel);
  return label == labels.end() ? node_type : label->second;
}

void NoteMissesAtJoin(Round& round) {
  State& state = round.state;
  std::vector<const Machine*> joined;
  for (const auto& [id, machine] : state.machines) {
    const InstanceRecord& record = machine.record;
    if (record.phase == Phase::kRunning && record.phase_since == round.now && machine.launched) {
      joined.push_back(&machine);
    }
  }
  if (joined.empty() && state.landing.misses.empty()) return;
  const PendingIndex pending(state.snapshot.demand);
  for (const Machine* machine : joined) JudgeNewNode(round, *machine, pending);

  for (auto& [key, miss] : state.landing.misses) {
    const auto work = pending.by_key.find(key);
    if (work == pending.by_key.end()) {
      if (round.now - miss.last_pending_at > kMissOutlivesWork) miss.count = 0;
      continue;
    }
    miss.last_pending_at = round.now;
    const bool has_moved = work->second.count < miss.count;
    miss.count = std::min(miss.count, work->second.count);
    if (miss.is_on_trial && HasPassedTrial(state, key, miss)) miss.is_on_trial = false;
    if (has_moved && !miss.is_certain && !miss.was_forgiven && miss.is_on_trial) {
      miss = {.count = miss.count,
              .is_on_trial = false,
              .was_forgiven = true,
              .since = round.now,
              .last_pending_at = round.now};
    }
    if (miss.types.empty() || round.now < miss.retry_at) continue;
    miss = {.count = miss.is_certain ? work->second.count : miss.count,
            .was_forgiven = miss.was_forgiven,
            .since = round.now,
            .retries = miss.retries + 1,
            .last_pending_at = round.now};
  }
  std::erase_if(state.landing.misses, [&](const auto& entry) {
    const Miss& miss = entry.second;
    return miss.count == 0 && (!miss.is_certain || round.now >= miss.retry_at);
  });
}

void WatchLanding(Round& round) {
  State& state = round.state;
  LandingWatch& watch = state.landing;
  const PendingIndex pending(state.snapshot.demand);
  const absl::Time seen_at = *state.snapshot_view.asked_at;

  // The node of a trial is judged after it has joined, so what it was for is remembered.
  for (auto& [type, keys] : watch.awaited) {
    std::erase_if(keys, [&](const WorkKey& key) {
      return !watch.misses.contains(key) || !pending.by_key.contains(key);
    });
  }
  std::erase_if(watch.awaited, [](const auto& entry) { return entry.second.empty(); });
  std::set<DemandRef> awaits_nodes;
  std::map<std::pair<DemandRef, std::string>, const Machine*> on_idle_nodes;
  for (const Placement& placement : state.plan.placements) {
    const bool is_running = placement.new_nodes == 0 && !placement.booting;
    const Machine* idle = nullptr;
    for (size_t i = 0; is_running && idle == nullptr && i < placement.instance_ids.size(); ++i) {
      const auto found = state.machines.find(placement.instance_ids[i]);
      if (found != state.machines.end() && !found->second.is_head && state.IsIdle(found->second)) {
        idle = &found->second;
      }
    }
    for (const Holding& holding : placement.holds) {
      const auto key = pending.keys.find(holding.demand);
      if (key == pending.keys.end()) continue;
      if (idle != nullptr) on_idle_nodes[{holding.demand, idle->record.node_type}] = idle;
      if (is_running) continue;
      awaits_nodes.insert(holding.demand);
      watch.awaited[placement.node_type].insert(*key->second);
    }
  }

  std::map<std::pair<WorkKey, std::string>, absl::Time> idle_since;
  for (const auto& [where, machine] : on_idle_nodes) {
    const auto& [demand, type] = where;
    // A group takes its nodes all at once.
    if (demand.kind == DemandKind::kGroup && awaits_nodes.contains(demand)) continue;
    const WorkKey& key = *pending.keys.at(demand);
    const auto before = watch.idle_since.find({key, type});
    const absl::Time since = before == watch.idle_since.end() ? seen_at : before->second;
    // Short tasks leave one node or another idle at every look, but none for long.
    const bool has_stayed_idle = std::ranges::all_of(machine->live, [&](size_t node) {
      return state.snapshot.nodes[node].idle_for >= round.timing().landing;
    });
    if (seen_at - since < round.timing().landing || !has_stayed_idle) {
      idle_since[{key, type}] = since;
      continue;
    }
    NoteMiss(round, key, pending.by_key.at(key).count, *machine,
             absl::StrCat("has room for it, but Ray left the node idle for ",
                          BriefDuration(round.timing().landing)));
  }
  watch.idle_since = std::move(idle_since);
}

void StartTrial(Round& round, DemandRef demand) {
  const PendingIndex pending(round.state.snapshot.demand);
  const auto key = pending.keys.find(demand);
  if (key == pending.keys.end()) return;
  Miss& miss = round.state.landing.misses[*key->second];
  miss.count = pending.by_key.at(*key->second).count;
  miss.is_on_trial = true;
  miss.since = miss.last_pending_at = round.now;
}

}  // namespace autoscaler::reconciler
