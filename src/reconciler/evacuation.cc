// Restarts the actors of draining nodes on other nodes, under `consolidation: move`.
//
// Ray chooses where an actor restarts, at random among the nodes with room. So the actors go in
// batches that are meant for one node, and every other node with room for them is cordoned first.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "reconciler/eligibility.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

using consolidation::FreeRoom;

constexpr size_t kLargestBatch = 16;
// For the cordons to show, and then for the actors to. Serve looks for dead replicas every 10 s.
constexpr absl::Duration kSteeringWait = absl::Seconds(15);
constexpr absl::Duration kTransitWait = absl::Seconds(30);
constexpr absl::Duration kPauseAfterFailure = absl::Seconds(5);
// After this long, a deployment with fewer replicas than before is taken to have scaled down.
constexpr absl::Duration kServeRecovery = absl::Minutes(1);

bool NeedsCpu(const Occupant& actor) { return !actor.shape.resources.Get("CPU").IsZero(); }

// The survey must be from after the drain began: only then can no other work have arrived.
bool MayEvacuate(const State& state, const Node& node) {
  return node.record.phase == Phase::kDraining && node.occupancy.Has(OccupantKind::kActor) &&
         state.HasDrainingRaylet(node) && node.occupancy.IsKnown() &&
         ObstacleToMove(state, node).empty();
}

// Whether the deployment is whole, as far as a survey from after the last move shows.
bool MayLoseReplica(const Round& round, const std::string& deployment) {
  const State& state = round.state;
  const auto replicas = state.deployments.find(deployment);
  if (replicas == state.deployments.end() || replicas->second.starting > 0) return false;
  const auto last = state.evacuation.serve_moves.find(deployment);
  // An earlier daemon may have just restarted one.
  if (last == state.evacuation.serve_moves.end()) {
    return state.surveyed_at - state.first_surveyed_at > kTransitWait;
  }
  const auto& [moved_at, ready] = last->second;
  return state.surveyed_at > moved_at && !state.evacuation.in_transit.contains(deployment) &&
         (replicas->second.ready >= ready || state.surveyed_at - moved_at > kServeRecovery);
}

// The node that a replacement has planned for the actor or, failing that, the tightest with room.
const Node* ChooseTarget(const Round& round, const Node& from, const Occupant& actor) {
  const State& state = round.state;
  const Replacement* replacement = FindReplacement(state.replacements, from);
  std::string planned;
  for (size_t i = 0; replacement != nullptr && i < replacement->moves.size(); ++i) {
    if (replacement->moves[i].piece.actor_id == actor.id) planned = replacement->moves[i].to;
  }
  std::optional<std::tuple<bool, bool, bool, double>> best;
  const Node* target = nullptr;
  for (const auto& [id, node] : state.nodes) {
    const RayNode* raylet = state.OnlyRaylet(node);
    if (raylet == nullptr || !consolidation::MayFit(*raylet, actor.shape)) continue;
    const FreeRoom room = UnpromisedRoom(state, node, replacement);
    if (!room.Fits(actor.shape)) continue;
    const std::tuple key(
        id != planned,
        DueOf(state, node, round.now) || FindReplacement(state.replacements, node) != nullptr,
        state.IsIdle(node), room.LeftAfter(actor.shape));
    if (best && *best <= key) continue;
    best = key;
    target = &node;
  }
  return target;
}

std::vector<std::string> NodesToCordon(const State& state, const ActorBatch& batch) {
  std::vector<std::string> to_cordon;
  for (const auto& [id, node] : state.nodes) {
    const RayNode* raylet = state.OnlyRaylet(node);
    if (raylet == nullptr || id == batch.to ||
        ConsolidationOf(state, node) == Consolidation::kNone) {
      continue;
    }
    if (std::ranges::any_of(batch.actors, [&](const Occupant& actor) {
          return NeedsCpu(actor) && consolidation::MayFit(*raylet, actor.shape);
        })) {
      to_cordon.push_back(id);
    }
  }
  return to_cordon;
}

std::optional<ActorBatch> ChooseBatch(const Round& round, Node& node) {
  const State& state = round.state;
  ActorBatch batch{.from = node.record.id, .chosen_at = round.now};
  std::optional<FreeRoom> room;
  for (const Occupant& actor : node.occupancy.occupants) {
    if (actor.kind != OccupantKind::kActor || batch.actors.size() == kLargestBatch ||
        state.evacuation.in_transit.contains(actor.id) ||
        state.evacuation.failed_at.contains(actor.id)) {
      continue;
    }
    if (!actor.deployment.empty() &&
        (!MayLoseReplica(round, actor.deployment) ||
         std::ranges::count(batch.actors, actor.deployment, &Occupant::deployment) > 0)) {
      continue;
    }
    const Node* target = ChooseTarget(round, node, actor);
    node.has_stranded_actor |= target == nullptr;
    if (target == nullptr ||
        (room && (target->record.id != batch.to || !room->Fits(actor.shape)))) {
      continue;
    }
    if (!room) room.emplace(*state.OnlyRaylet(*target), target->occupancy.occupants);
    room->Take(actor.shape);
    batch.to = target->record.id;
    batch.actors.push_back(actor);
  }
  if (batch.actors.empty()) return std::nullopt;
  return batch;
}

// Whether the batch may still be sent as it was chosen.
bool StillHolds(const Round& round, const ActorBatch& batch) {
  const State& state = round.state;
  const auto from = state.nodes.find(batch.from);
  const auto to = state.nodes.find(batch.to);
  if (from == state.nodes.end() || to == state.nodes.end() || !MayEvacuate(state, from->second) ||
      state.OnlyRaylet(to->second) == nullptr) {
    return false;
  }
  FreeRoom room(*state.OnlyRaylet(to->second), to->second.occupancy.occupants);
  return std::ranges::all_of(batch.actors, [&](const Occupant& actor) {
    if (std::ranges::count(from->second.occupancy.occupants, actor.id, &Occupant::id) == 0 ||
        (!actor.deployment.empty() && !MayLoseReplica(round, actor.deployment)) ||
        !room.Fits(actor.shape)) {
      return false;
    }
    room.Take(actor.shape);
    return true;
  });
}

bool IsSteered(const Round& round, const ActorBatch& batch) {
  const State& state = round.state;
  if (round.now - batch.chosen_at > kSteeringWait) return true;
  return !state.OnlyRaylet(state.nodes.at(batch.to))->is_cordoned &&
         std::ranges::all_of(batch.to_cordon, [&](const std::string& id) {
           const auto node = state.nodes.find(id);
           const RayNode* raylet =
               node == state.nodes.end() ? nullptr : state.OnlyRaylet(node->second);
           return raylet == nullptr || raylet->is_cordoned;
         });
}

// Saved before the restarts, or a daemon that is killed after them could move the actors again.
void RecordArrival(Round& round, Inventory& inventory, ActorBatch& batch) {
  Resources arriving;
  for (const Occupant& actor : batch.actors) AddTo(arriving, actor.shape.resources);
  Settle(round, arriving, inventory.nodes.at(batch.to));
  round.needs_save = true;
  batch.saved_by = round.state.saves_started + 1;
}

void Send(Round& round, Evacuation& evacuation) {
  const State& state = round.state;
  ActorBatch& batch = *evacuation.batch;
  const std::string& node_id =
      state.snapshot.nodes[state.nodes.at(batch.from).live.front()].node_id;
  for (const Occupant& actor : batch.actors) {
    round.result.commands.emplace_back(RestartActor{node_id, actor.id});
    batch.unanswered.insert(actor.id);
    evacuation.in_transit[actor.LastingId()] = round.now;
    if (actor.deployment.empty()) continue;
    evacuation.serve_moves[actor.deployment] = {round.now,
                                                state.deployments.at(actor.deployment).ready};
  }
  batch.sent_at = round.now;
}

bool HasArrived(const Round& round, const ActorBatch& batch) {
  return round.now - *batch.sent_at > kTransitWait ||
         (batch.unanswered.empty() &&
          std::ranges::none_of(batch.actors, [&](const Occupant& actor) {
            return !actor.shape.resources.empty() &&
                   round.state.evacuation.in_transit.contains(actor.LastingId());
          }));
}

}  // namespace

void Apply(Round& round, const RestartFinished& input, Evacuation& evacuation) {
  if (!evacuation.batch || evacuation.batch->unanswered.erase(input.actor_id) == 0) return;
  const ActorBatch& batch = *evacuation.batch;
  const Occupant& actor = *std::ranges::find(batch.actors, input.actor_id, &Occupant::id);
  // A call that timed out may have restarted the actor all the same.
  if (!input.status.ok() && !absl::IsDeadlineExceeded(input.status)) {
    evacuation.in_transit.erase(actor.LastingId());
    evacuation.failed_at[actor.id] = round.now;
  } else if (!actor.deployment.empty()) {
    evacuation.serve_moves[actor.deployment].first = round.now;
  }
  const auto from = round.state.nodes.find(batch.from);
  if (!input.status.ok() || from == round.state.nodes.end()) return;
  round.Emit(EventKind::kActorMoved, from->second,
             absl::StrCat("Restarted ", actor.ToString(), " away from"),
             "there is room on " + batch.to);
}

void Evacuate(Round& round, Inventory& inventory, Evacuation& evacuation) {
  const State& state = round.state;
  const auto forget = [&](auto& times, absl::Duration after) {
    std::erase_if(times, [&](const auto& entry) { return round.now - entry.second > after; });
  };
  forget(evacuation.in_transit, kTransitWait);
  forget(evacuation.failed_at, kPauseAfterFailure);
  std::erase_if(evacuation.serve_moves, [&](const auto& entry) {
    return round.now - entry.second.first > 2 * kServeRecovery;
  });

  std::optional<ActorBatch>& batch = evacuation.batch;
  if (batch && (batch->sent_at ? HasArrived(round, *batch) : !StillHolds(round, *batch))) {
    batch.reset();
  }
  for (auto& [id, node] : inventory.nodes) {
    if (!batch && MayEvacuate(state, node)) batch = ChooseBatch(round, node);
  }
  if (!batch || batch->sent_at) return;
  batch->to_cordon = NodesToCordon(state, *batch);
  if (!IsSteered(round, *batch)) return;
  if (batch->saved_by == 0) RecordArrival(round, inventory, *batch);
  // A full disk does not keep a draining node from emptying.
  if (batch->saved_by <= state.last_good_save || !state.save_error.ok()) Send(round, evacuation);
}

}  // namespace autoscaler::reconciler
