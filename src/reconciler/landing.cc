// The guard against buying nodes without end for work that never runs on them.
//
// 1. A miss: a node joins that cannot hold the work it was bought for, or a node that could hold it
//    stays idle while the work stays pending.
// 2. The work is set aside, so its nodes go when their idle timeout ends. One unit is still planned
//    for, on the offerings that it has not missed.
// 3. If that trial node takes work, the rest is planned for. If not, its offering is missed too.
// 4. After a pause that doubles each time, the missed offerings get a trial again.
// 5. Ray also leaves nodes idle while the first workers are slow to start, as under a large
//    runtime_env. So the first time that the queue moves, the miss is forgiven.

#include "reconciler/landing.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "model/family.h"
#include "model/labels.h"
#include "model/resource_kinds.h"
#include "planner/input/offerings.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

constexpr absl::Duration kFirstPauseAfterMiss = absl::Minutes(10);
constexpr int kMaxPauseDoublings = 6;
// Demand flickers, so a miss outlives its work by this much.
constexpr absl::Duration kMissOutlivesWork = absl::Seconds(5);

void NoteMiss(Round& round, const WorkKey& key, int64_t count, const Node& node,
              absl::string_view what_happened, LandingWatch& watch) {
  const OfferingKey offering = FamilyAsOne(node.record.Key());
  Miss& miss = watch.misses[key];
  if (miss.offerings.empty()) {
    miss.retry_at =
        round.now + kFirstPauseAfterMiss * (1 << std::min(miss.retries, kMaxPauseDoublings));
  }
  miss.count = count;
  miss.is_on_trial = true;
  miss.since = miss.last_pending_at = round.now;
  miss.reason = absl::StrCat(node.record.id, " (", offering.node_type, ") ", what_happened);
  if (!miss.offerings.insert(offering).second) return;
  const auto* shape = std::get_if<Shape>(&key);
  round.Emit({.kind = EventKind::kWarning,
              .node_type = offering.node_type,
              .instance_id = node.record.id,
              .message = absl::StrCat(
                  "Launching no more ", offering.Name(), " for ",
                  shape ? shape->ToString() : "placement group " + std::get<std::string>(key), ": ",
                  miss.reason)});
}

// Whether the offering's size, already corrected by this node, says that the shape fits, although
// no raylet of the node has the resources and labels for it.
bool LacksWhatOfferingDeclares(const State& state, const Node& node, const Shape& shape) {
  const OfferingRef offering = *FindOffering(state.policy, node.record.Key());
  // A family's nodes are bought for different work, so this one answers only for what its labels
  // were to meet.
  if (offering.family_offering() &&
      !MeetsSelectors(planner::ExpectedLabels(offering, offering.resources(), nullptr),
                      shape.selectors)) {
    return false;
  }
  return Covers(offering.FirstHostResources(), shape.resources) &&
         std::ranges::none_of(node.live, [&](size_t index) {
           const RayNode& raylet = state.snapshot.nodes[index];
           return Covers(raylet.total, shape.resources) &&
                  MeetsSelectors(raylet.labels, shape.selectors);
         });
}

void JudgeNewNode(Round& round, const Node& node, const PendingIndex& pending,
                  LandingWatch& watch) {
  const State& state = round.state;
  const InstanceRecord& record = node.record;
  const auto awaited = state.landing.awaited.find(FamilyAsOne(record.Key()));
  if (awaited == state.landing.awaited.end() ||
      !IsCurrent(state, record.node_type, record.launched_as)) {
    return;
  }
  // A node that is short of resources is for learning.cc to judge.
  const Resources size = FindOffering(state.policy, record.Key())->HostResources();
  if (std::ranges::any_of(node.live, [&](size_t raylet) {
        return !Covers(state.snapshot.nodes[raylet].total, size);
      }))
    return;
  for (const WorkKey& key : awaited->second) {
    const auto work = pending.by_key.find(key);
    if (work == pending.by_key.end()) continue;
    if (std::ranges::all_of(
            ShapesOf(state.snapshot.demand, work->second.first),
            [&](const Shape* shape) { return LacksWhatOfferingDeclares(state, node, *shape); })) {
      NoteMiss(round, key, work->second.count, node,
               "was launched for it, but lacks a label or a resource that it asks for", watch);
      watch.misses[key].is_certain = true;
    }
  }
}

// Whether a node that was launched for the trial has taken work.
bool HasPassedTrial(const State& state, const WorkKey& key, const Miss& miss) {
  return std::ranges::any_of(state.nodes, [&](const auto& entry) {
    const InstanceRecord& record = entry.second.record;
    const auto awaited = state.landing.awaited.find(FamilyAsOne(record.Key()));
    return record.phase == Phase::kRunning && record.created_at >= miss.since &&
           !miss.offerings.contains(FamilyAsOne(record.Key())) && !state.IsIdle(entry.second) &&
           awaited != state.landing.awaited.end() && awaited->second.contains(key);
  });
}

}  // namespace

void NoteMissesAtJoin(Round& round, LandingWatch& watch) {
  const State& state = round.state;
  std::vector<const Node*> joined;
  for (const auto& [id, node] : state.nodes) {
    const InstanceRecord& record = node.record;
    const bool is_new = node.joined_at == round.now || node.joined_at > state.planned_at;
    if (record.phase == Phase::kRunning && is_new && node.launched) {
      joined.push_back(&node);
    }
  }
  if (joined.empty() && state.landing.misses.empty()) return;
  const PendingIndex pending(state.snapshot.demand);
  for (const Node* node : joined) JudgeNewNode(round, *node, pending, watch);

  for (auto& [key, miss] : watch.misses) {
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
    if (miss.offerings.empty() || round.now < miss.retry_at) continue;
    miss = {.count = miss.is_certain ? work->second.count : miss.count,
            .was_forgiven = miss.was_forgiven,
            .since = round.now,
            .retries = miss.retries + 1,
            .last_pending_at = round.now};
  }
  std::erase_if(watch.misses, [&](const auto& entry) {
    const Miss& miss = entry.second;
    return miss.count == 0 && (!miss.is_certain || round.now >= miss.retry_at);
  });
}

void WatchLanding(Round& round, LandingWatch& watch) {
  const State& state = round.state;
  // With no idle worker and none on its way, there is nothing to watch.
  const auto may_miss = [&](const auto& entry) {
    return !entry.second.is_head && state.IsIdle(entry.second);
  };
  if (state.plan.launch.empty() && state.launches.empty() && watch.misses.empty() &&
      (state.plan.placements.empty() || std::ranges::none_of(state.nodes, may_miss))) {
    watch = {};
    return;
  }
  const PendingIndex pending(state.snapshot.demand);
  const absl::Time seen_at = round.seen_at();

  // A trial node is judged after it has joined, so keep the entries for missed work still pending.
  for (auto& [offering, keys] : watch.awaited) {
    std::erase_if(keys, [&](const WorkKey& key) {
      return !watch.misses.contains(key) || !pending.by_key.contains(key);
    });
  }
  std::erase_if(watch.awaited, [](const auto& entry) { return entry.second.empty(); });
  std::set<DemandRef> awaits_nodes;
  std::map<std::pair<DemandRef, OfferingKey>, const Node*> on_idle_nodes;
  for (const Placement& placement : state.plan.placements) {
    const bool is_running = placement.new_nodes == 0 && !placement.booting;
    const Node* idle = nullptr;
    for (size_t i = 0; is_running && idle == nullptr && i < placement.instance_ids.size(); ++i) {
      const auto found = state.nodes.find(placement.instance_ids[i]);
      if (found != state.nodes.end() && !found->second.is_head && state.IsIdle(found->second)) {
        idle = &found->second;
      }
    }
    for (const Holding& holding : placement.holds) {
      const auto key = pending.keys.find(holding.demand);
      if (key == pending.keys.end()) continue;
      if (idle != nullptr) on_idle_nodes[{holding.demand, FamilyAsOne(idle->record.Key())}] = idle;
      if (is_running) continue;
      awaits_nodes.insert(holding.demand);
      watch.awaited[FamilyAsOne({placement.node_type, placement.offering})].insert(*key->second);
    }
  }

  std::map<std::pair<WorkKey, OfferingKey>, absl::Time> idle_since;
  for (const auto& [where, node] : on_idle_nodes) {
    const auto& [demand, offering] = where;
    // A placement group is scheduled all at once, so its first nodes idle until the rest join.
    if (demand.kind == DemandKind::kGroup && awaits_nodes.contains(demand)) continue;
    const WorkKey& key = *pending.keys.at(demand);
    const auto before = watch.idle_since.find({key, offering});
    const absl::Time since = before == watch.idle_since.end() ? seen_at : before->second;
    // With short tasks, every snapshot shows some idle node, so require a long idle time too.
    const bool has_stayed_idle = std::ranges::all_of(node->live, [&](size_t raylet) {
      return state.snapshot.nodes[raylet].idle_for >= round.timing().landing;
    });
    if (seen_at - since < round.timing().landing || !has_stayed_idle) {
      idle_since[{key, offering}] = since;
      continue;
    }
    NoteMiss(round, key, pending.by_key.at(key).count, *node,
             absl::StrCat("has room for it, but Ray left the node idle for ",
                          BriefDuration(round.timing().landing)),
             watch);
  }
  watch.idle_since = std::move(idle_since);
}

void StartTrial(const Round& round, DemandRef demand, LandingWatch& watch) {
  const PendingIndex pending(round.state.snapshot.demand);
  const auto key = pending.keys.find(demand);
  if (key == pending.keys.end()) return;
  Miss& miss = watch.misses[*key->second];
  miss.count = pending.by_key.at(*key->second).count;
  miss.is_on_trial = true;
  miss.since = miss.last_pending_at = round.now;
}

}  // namespace autoscaler::reconciler
