// What runs on each node: when to ask, and what to keep of the answers.

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "model/resource_kinds.h"
#include "reconciler/eligibility.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

constexpr size_t kMostSurveyed = 256;
// Every survey lists all the actors of the cluster, and connects to each of its raylets. So while
// no node is being emptied, the pause between surveys grows with the cluster.
constexpr absl::Duration kSurveyPausePerNode = absl::Milliseconds(2);
// A stream has at least this many tasks start in each window.
constexpr int64_t kStartsPerWindow = 2;
// Each actor that starts earns this much of a restart.
constexpr double kMovesPerActor = 0.23;
constexpr double kMostMovesSaved = 1000;

absl::Duration WindowOf(const State& state, const Node& node) {
  const NodeType* type = state.policy.FindType(node.record.node_type);
  return std::clamp(type ? type->idle_timeout : NodeType().idle_timeout, absl::Seconds(10),
                    absl::Hours(1));
}

// Zero if the node is idle.
uint64_t UsageHash(const State& state, const Node& node) {
  uint64_t hash = 0;
  for (const size_t index : node.live) {
    const RayNode& raylet = state.snapshot.nodes[index];
    if (raylet.status == NodeStatus::kIdle) continue;
    hash += 1 + static_cast<uint64_t>(raylet.status);
    for (const auto& [name, free] : raylet.available) {
      hash = hash * 0x100000001b3 + static_cast<uint64_t>(free.ticks());
    }
  }
  return hash;
}

void FollowStream(const std::vector<Occupant>& occupants, absl::Time at, absl::Duration window,
                  TaskStream& stream) {
  if (at - stream.window_began_at >= window) {
    const bool goes_on =
        stream.starts >= kStartsPerWindow && at - stream.window_began_at < 2 * window;
    stream = {.since = goes_on ? stream.since : at,
              .window_began_at = at,
              .earlier_peak = goes_on ? stream.peak : Resources()};
  }
  Resources held;
  bool has_new_task = false;
  for (const Occupant& one : occupants) {
    if (one.kind != OccupantKind::kTask) continue;
    AddTo(held, one.shape.resources, one.count);
    has_new_task |= one.started_at == at;
  }
  stream.starts += has_new_task ? 1 : 0;
  RaiseTo(stream.peak, held);
}

// Adds what earlier surveys showed. Returns the occupants that are new.
std::vector<const Occupant*> CarryOver(const std::vector<Occupant>& before, absl::Time at,
                                       std::vector<Occupant>& occupants) {
  absl::flat_hash_map<absl::string_view, const Occupant*> known;
  for (const Occupant& one : before) known[one.id] = &one;
  std::vector<const Occupant*> arrivals;
  for (Occupant& one : occupants) {
    const auto found = known.find(one.id);
    if (found == known.end()) arrivals.push_back(&one);
    one.started_at =
        std::min(one.started_at, found == known.end() ? at : found->second->started_at);
    one.is_in_call &= found == known.end() || found->second->is_in_call;
  }
  return arrivals;
}

bool MovesActors(const Policy& policy) {
  return std::ranges::count(policy.node_types, Consolidation::kMove, &NodeType::consolidation) > 0;
}

// A large cluster has hundreds of thousands of actors, and only a move needs their ids. Returns
// whether any were merged.
bool MergeAlikeActors(std::vector<Occupant>& occupants) {
  const auto key_of = [](const Occupant& one) {
    return std::tie(one.name, one.job, one.class_name, one.ray_namespace, one.pin, one.shape);
  };
  std::map<decltype(key_of(occupants.front())), size_t> places;
  std::vector<Occupant> merged;
  for (const Occupant& one : occupants) {
    const size_t place = one.kind == OccupantKind::kActor && one.deployment.empty()
                             ? places.try_emplace(key_of(one), merged.size()).first->second
                             : merged.size();
    if (place == merged.size()) {
      merged.push_back(one);
      continue;
    }
    merged[place].count += one.count;
    merged[place].started_at = std::min(merged[place].started_at, one.started_at);
    merged[place].is_in_call = false;
  }
  if (merged.size() == occupants.size()) return false;
  occupants = std::move(merged);
  return true;
}

void Record(Round& round, absl::Time at, std::vector<Occupant> occupants, Node& node,
            Consolidating& consolidating) {
  Occupancy& occupancy = node.occupancy;
  occupancy.has_merged_actors =
      occupants.size() > 1 && !MovesActors(round.state.policy) && MergeAlikeActors(occupants);
  bool has_received = false;
  for (const Occupant* one : CarryOver(occupancy.occupants, at, occupants)) {
    const bool was_moved = consolidating.evacuation.in_transit.erase(one->LastingId()) > 0;
    has_received |= was_moved;
    if (one->kind != OccupantKind::kActor) continue;
    const double change = was_moved ? 1 : -kMovesPerActor * static_cast<double>(one->count);
    consolidating.excess_moves = std::max(consolidating.excess_moves + change, -kMostMovesSaved);
    if (!was_moved) {
      consolidating.actors_changed_at = std::max(consolidating.actors_changed_at, one->started_at);
    }
  }
  occupancy.occupants = std::move(occupants);
  FollowStream(occupancy.occupants, at, WindowOf(round.state, node), occupancy.stream);
  if (has_received) Settle(round, {}, node);
  if (occupancy.surveyed_at <= occupancy.changed_at) consolidating.work_changed_at = round.now;
}

bool IsEmptyingNodes(const State& state) {
  return !state.replacements.empty() || !state.proposals.empty() || state.evacuation.batch ||
         std::ranges::any_of(state.nodes, [](const auto& entry) {
           return entry.second.record.phase == Phase::kDraining &&
                  entry.second.occupancy.usage != 0;
         });
}

// How old the node's survey may get.
absl::Duration SurveyInterval(const State& state, const Node& node) {
  const Occupancy& occupancy = node.occupancy;
  if (!occupancy.error.ok()) return absl::Seconds(30);
  const bool has_changed = !occupancy.IsKnown();
  const bool is_emptied =
      node.record.phase == Phase::kDraining || FindReplacement(state.replacements, node) != nullptr;
  if (is_emptied || (has_changed && state.evacuation.batch)) return absl::Seconds(1);
  const absl::Duration window = WindowOf(state, node);
  const bool is_in_flux = std::ranges::any_of(occupancy.occupants, [](const Occupant& one) {
    return one.is_in_call || one.pin == Pin::kStarting || one.pin == Pin::kOwner;
  });
  if (has_changed || is_in_flux) {
    return std::clamp(window / 30, absl::Seconds(1), absl::Seconds(10));
  }
  return occupancy.Has(OccupantKind::kTask) ? window / 4 : window;
}

}  // namespace

bool Occupancy::Has(OccupantKind kind) const {
  return std::ranges::count(occupants, kind, &Occupant::kind) > 0;
}

void NoteUsage(const Round& round, Inventory& inventory, Consolidating& consolidating) {
  const bool moves_actors = MovesActors(round.state.policy);
  for (auto& [id, node] : inventory.nodes) {
    Occupancy& occupancy = node.occupancy;
    if (moves_actors && occupancy.has_merged_actors) occupancy = {};
    const uint64_t usage = UsageHash(round.state, node);
    if (usage == 0) {
      std::erase_if(occupancy.occupants,
                    [](const Occupant& one) { return one.kind != OccupantKind::kDriver; });
    }
    if (std::exchange(occupancy.usage, usage) == usage) continue;
    occupancy.changed_at = round.seen_at();
    consolidating.work_changed_at = round.now;
  }
}

std::vector<std::string> RayletsToSurvey(const State& state, absl::Time now) {
  if (state.fleet.replicas.empty()) return {};
  if (now - state.surveyed_at < kSurveyPausePerNode * state.nodes.size() &&
      !IsEmptyingNodes(state)) {
    return {};
  }
  std::vector<std::pair<absl::Time, const Node*>> due;
  for (const auto& [id, node] : state.nodes) {
    // An idle node may have a driver, which matters only once the node is meant to go.
    const bool is_meant_to_go =
        node.wind_down.spare_since || LetsWorkFinish(node) || !node.occupancy.occupants.empty() ||
        !node.occupancy.error.ok() || !state.survey_error.ok() ||
        FindReplacement(state.replacements, node) != nullptr ||
        FindReplacement(state.proposals, node) != nullptr || DueOf(state, node, now);
    if (node.live.empty() || (node.occupancy.usage == 0 && !is_meant_to_go)) continue;
    const absl::Time due_at = node.occupancy.surveyed_at + SurveyInterval(state, node);
    if (due_at <= now) due.emplace_back(due_at, &node);
  }
  std::ranges::stable_sort(due, {}, [&](const auto& entry) {
    return std::pair(FindReplacement(state.replacements, *entry.second) == nullptr, entry.first);
  });
  std::vector<std::string> node_ids;
  for (const auto& [due_at, node] : due) {
    if (node_ids.size() >= kMostSurveyed) break;
    for (const size_t raylet : node->live) node_ids.push_back(state.snapshot.nodes[raylet].node_id);
  }
  return node_ids;
}

void Apply(Round& round, SurveyTaken input, Inventory& inventory, Consolidating& consolidating) {
  consolidating.survey_error = input.survey.status();
  if (!input.survey.ok()) return;
  consolidating.deployments = std::move(input.survey->deployments);
  consolidating.surveyed_at = input.asked_at;
  consolidating.charges_restarts = input.survey->charges_restarts;
  consolidating.first_surveyed_at = std::min(consolidating.first_surveyed_at, input.asked_at);
  for (auto& [id, node] : inventory.nodes) {
    std::vector<Occupant> occupants;
    std::optional<absl::Status> outcome;
    for (const size_t raylet : node.live) {
      const auto answer = input.survey->raylets.find(round.state.snapshot.nodes[raylet].node_id);
      if (answer == input.survey->raylets.end()) continue;
      if (!outcome || outcome->ok()) outcome = answer->second.status();
      if (answer->second.ok()) std::ranges::move(*answer->second, std::back_inserter(occupants));
    }
    if (!outcome) continue;
    if (outcome->ok()) Record(round, input.asked_at, std::move(occupants), node, consolidating);
    node.occupancy.error = *outcome;
    node.occupancy.surveyed_at = input.asked_at;
  }
}

std::optional<Resources> TaskStreamOf(const State& state, const Node& node, absl::Time now) {
  const TaskStream& stream = node.occupancy.stream;
  if (stream.earlier_peak.empty()) return std::nullopt;
  const absl::Duration window = WindowOf(state, node);
  const bool has_long_task =
      std::ranges::any_of(node.occupancy.occupants, [&](const Occupant& one) {
        return one.kind == OccupantKind::kTask && now - one.started_at > window;
      });
  if (has_long_task || now - stream.since < 2 * window ||
      now - stream.window_began_at > 3 * window / 2) {
    return std::nullopt;
  }
  Resources peak = stream.peak;
  RaiseTo(peak, stream.earlier_peak);
  return peak;
}

void Settle(Round& round, const Resources& arriving, Node& node) {
  Resources held = arriving;
  for (const Occupant& one : node.occupancy.occupants) {
    if (one.kind == OccupantKind::kActor) AddTo(held, one.shape.resources, one.count);
  }
  node.occupancy.settled_at = round.now;
  // Not empty even if its actors hold nothing.
  held.Set("CPU", held.Get("CPU"));
  round.needs_save |= std::exchange(node.record.settled_with, held) != held;
}

}  // namespace autoscaler::reconciler
