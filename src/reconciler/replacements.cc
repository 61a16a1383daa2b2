// A replacement, from its launches to the drain of its last old node:
//
// 1. The new nodes are launched, and the old ones are cordoned.
// 2. Once all new nodes have joined, each old node goes when it is idle, or when it has only actors
//    that may move and that still have room elsewhere. evacuation.cc then restarts those.
//
// Until an old node is drained, calling the replacement off leaves only an idle node to time out.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "reconciler/eligibility.h"
#include "reconciler/passes.h"
#include "reconciler/usage.h"

namespace autoscaler::reconciler {
namespace {

using consolidation::Move;

// A busy node is drained only on a survey as recent as this.
constexpr absl::Duration kFreshSurvey = absl::Seconds(20);
// A cordon that has not shown by then is one that this Ray does not support.
constexpr absl::Duration kCordonWait = absl::Seconds(15);
constexpr absl::Duration kLongestTrial = absl::Seconds(30);
constexpr int kMaxCoolDownDoublings = 6;

const Node* FindNode(const State& state, const std::string& id) {
  const auto found = state.nodes.find(id);
  return found == state.nodes.end() ? nullptr : &found->second;
}

// Whether a minimum, spares or `request_resources` may keep idle nodes of the type.
bool MayKeepIdleNodes(const State& state, const NodeType& type) {
  return type.min_workers + type.spare_workers + state.policy.min_workers > 0 ||
         !state.snapshot.demand.floor.empty();
}

// An idle node that is about to go, and that can stand in for a launch of the offering.
const Node* FindIdleStandIn(const Round& round, const OfferingKey& offering,
                            const Replacement& replacement) {
  const State& state = round.state;
  const NodeType& type = *state.policy.FindType(offering.node_type);
  if (replacement.moves.empty() || MayKeepIdleNodes(state, type)) return nullptr;
  for (const auto& [id, node] : state.nodes) {
    if (!node.is_head && node.record.Key() == offering && state.OnlyRaylet(node) != nullptr &&
        state.IsIdle(node) && !DueOf(state, node, round.now) && !IsNewNode(state, node) &&
        FindReplacement(state.replacements, node) == nullptr &&
        std::ranges::count(replacement.nodes, id) + std::ranges::count(replacement.new_nodes, id) ==
            0) {
      return &node;
    }
  }
  return nullptr;
}

// False, with the proposal's obstacle set, if the limits lack room for its launches.
bool Begin(Round& round, Replacement& replacement, Inventory& inventory) {
  const State& state = round.state;
  Usage usage = UsageOf(state);
  std::map<OfferingKey, int64_t> launches;
  for (const OfferingKey& key : replacement.purchases) {
    const Node* spare = FindIdleStandIn(round, key, replacement);
    replacement.new_nodes.push_back(spare ? spare->record.id : "");
    if (spare != nullptr) continue;
    const OfferingRef offering = *FindOffering(state.policy, key);
    if (RoomFor(state.policy, offering, usage) == 0) {
      replacement.new_nodes.clear();
      replacement.obstacle = "the limits leave no room for the new nodes beside the old";
      return false;
    }
    usage.Add(key, 1, offering.price_per_hour());
    ++launches[key];
  }
  const Node& first = state.nodes.at(replacement.nodes.front());
  replacement.began_at = round.now;
  round.Emit(
      {.kind = EventKind::kReplace,
       .node_type = first.record.node_type,
       .instance_id = first.record.id,
       .count = std::ssize(replacement.nodes),
       .message = absl::StrCat("Replacing ", replacement.Describe(), ": ", replacement.reason),
       .offering = first.record.launched_as.offering});
  for (const auto& [key, count] : launches) {
    replacement.request_ids.insert(
        RequestLaunch(round, *FindOffering(state.policy, key), count,
                      "to replace " + absl::StrJoin(replacement.nodes, ", "), inventory));
  }
  return true;
}

// Fills in the new nodes that have joined. Returns why the rest never will, or else nothing.
std::string AwaitNewNodes(const Round& round, Replacement& replacement) {
  const State& state = round.state;
  int64_t on_their_way = 0;
  for (const std::string& id : replacement.request_ids) {
    if (const auto launch = state.launches.find(id); launch != state.launches.end()) {
      on_their_way += launch->second.Outstanding();
    }
  }
  std::vector<std::string>& slots = replacement.new_nodes;
  for (const auto& [id, node] : state.nodes) {
    if (!replacement.request_ids.contains(node.record.request_id) || node.IsLeaving() ||
        std::ranges::count(slots, id) > 0) {
      continue;
    }
    on_their_way += node.record.phase == Phase::kBooting ? 1 : 0;
    for (size_t slot = 0; slot < slots.size() && node.record.phase == Phase::kRunning; ++slot) {
      if (!slots[slot].empty() || replacement.purchases[slot] != node.record.Key()) continue;
      slots[slot] = id;
      break;
    }
  }
  const int64_t missing = std::ranges::count(slots, "");
  if (on_their_way < missing) return "a new node did not come up";
  replacement.obstacle = absl::StrCat("its replacements must join first (", missing, " to go)");
  if (missing > 0) return "";
  replacement.progress_at = round.now;
  for (Move& move : replacement.moves) {
    if (move.to.empty()) move.to = slots[move.new_node];
  }
  return "";
}

// Why the replacement is no longer what it was chosen as. Empty if it still is.
std::string Recheck(const Round& round, const Replacement& replacement) {
  const State& state = round.state;
  for (const std::string& id : replacement.new_nodes) {
    const Node* node = id.empty() ? nullptr : FindNode(state, id);
    if (!id.empty() && (node == nullptr || node->IsLeaving() || IsOutdated(state, *node))) {
      return id + " cannot take the work any more";
    }
  }
  const bool is_optional = replacement.cause == RemovalCause::kConsolidated ||
                           replacement.cause == RemovalCause::kLowerPriority;
  for (const std::string& id : replacement.nodes) {
    const Node& node = state.nodes.at(id);
    if (node.IsLeaving()) continue;
    const NodeType* type = state.policy.FindType(node.record.node_type);
    if (type == nullptr) return "its type has left the config";
    if (!is_optional && !DueOf(state, node, round.now)) return "it no longer has to go";
    if (ConsolidationOf(state, node) == Consolidation::kNone && !replacement.moves.empty()) {
      return "consolidation is none now";
    }
    if (replacement.progress_at &&
        round.now - *replacement.progress_at > std::max(2 * type->idle_timeout, absl::Minutes(2))) {
      return absl::StrCat(id, " did not empty: ", replacement.obstacle);
    }
  }
  return "";
}

// Whether the minimums and `request_resources` hold without the node.
bool MayDoWithout(const State& state, const Node& node, const Replacement& replacement) {
  const bool goes_first = replacement.moves.empty() && replacement.purchases.empty();
  if (goes_first && IsAtLimit(state, node)) return true;
  if (replacement.purchases.empty() && NodesForFloor(state).contains(node.record.id)) return false;
  int64_t all = 0;
  int64_t of_type = 0;
  for (const auto& [id, other] : state.nodes) {
    if (other.is_head || other.record.phase != Phase::kRunning || other.IsLeaving()) continue;
    ++all;
    of_type += other.record.node_type == node.record.node_type ? 1 : 0;
  }
  return all > state.policy.min_workers &&
         of_type > state.policy.FindType(node.record.node_type)->min_workers;
}

// Why the actors that are on the node now do not have the room that was planned. Empty if they do.
std::string RecheckRoom(const State& state, const Node& node, const Replacement& replacement) {
  for (const Occupant& actor : node.occupancy.occupants) {
    const auto is_for_actor = [&](const Move& move) { return move.piece.actor_id == actor.id; };
    if (std::ranges::none_of(replacement.moves, is_for_actor)) {
      return absl::StrCat(actor.ToString(), " has started on ", node.record.id);
    }
  }
  std::map<std::string, consolidation::FreeRoom> rooms;
  for (const Move& move : replacement.moves) {
    if (move.piece.actor_id.empty()) continue;
    const Node* to = FindNode(state, move.to);
    if (to == nullptr || state.OnlyRaylet(*to) == nullptr) {
      return move.to + " cannot take the work any more";
    }
    if (state.IsIdle(*to) && CostsMoney(state, *to) && !IsNewNode(state, *to) &&
        MayDoWithout(state, *to, replacement)) {
      return move.to + " would stay only for this work";
    }
    auto& room = rooms.try_emplace(move.to, UnpromisedRoom(state, *to, &replacement)).first->second;
    if (!room.Fits(move.piece.shape)) return "other work has taken the room on " + move.to;
    room.Take(move.piece.shape);
  }
  return "";
}

// Ray places an actor that needs no CPU anywhere, cordoned or not. It must not revive an idle node.
bool MightLandOnIdleNode(const State& state, const Node& node, const Replacement& replacement) {
  const auto needs_no_cpu = [](const Occupant& one) {
    return one.shape.resources.Get("CPU").IsZero();
  };
  return std::ranges::any_of(node.occupancy.occupants, needs_no_cpu) &&
         std::ranges::any_of(state.plan.kept, [&](const Kept& kept) {
           return kept.cause == KeepCause::kNotIdleLongEnough &&
                  std::ranges::count(replacement.new_nodes,
                                     state.fleet.replicas[kept.replica].instance_id) == 0;
         });
}

// Ray calls a node idle that has only a driver.
std::string ObstacleToIdleDrain(const Node& node, const Replacement& replacement) {
  const Occupancy& occupancy = node.occupancy;
  if (!occupancy.error.ok()) return std::string(occupancy.error.message());
  return occupancy.surveyed_at >= replacement.began_at ? DescribeOccupants(occupancy.occupants)
                                                       : "its work is being looked at once more";
}

// What the drain of a busy node waits for. Empty if nothing.
std::string ObstacleToBusyDrain(const Round& round, const Node& node,
                                const Replacement& replacement) {
  const State& state = round.state;
  const Occupancy& occupancy = node.occupancy;
  const RayNode* raylet = state.OnlyRaylet(node);
  if (raylet == nullptr || occupancy.Has(OccupantKind::kTask) ||
      !occupancy.Has(OccupantKind::kActor)) {
    return "its work must end first";
  }
  if (std::string obstacle = ObstacleToMove(state, node); !obstacle.empty()) return obstacle;
  if (std::string obstacle = ObstacleInServe(state, node); !obstacle.empty()) return obstacle;
  const bool is_closed = raylet->is_cordoned || round.now - *replacement.progress_at > kCordonWait;
  if (!is_closed || !occupancy.IsKnown() || round.now - occupancy.surveyed_at > kFreshSurvey) {
    return "its work is being looked at once more";
  }
  return MightLandOnIdleNode(state, node, replacement) ? "idle nodes go first" : "";
}

// Forgets the old nodes that have gone, and the moves that have happened or are not needed.
void DropWhatIsDone(const State& state, Replacement& replacement) {
  std::erase_if(replacement.nodes, [&](const std::string& id) {
    const Node* node = FindNode(state, id);
    return node == nullptr || node->record.phase == Phase::kTerminating;
  });
  std::erase_if(replacement.moves, [&](const Move& move) {
    if (std::ranges::count(replacement.nodes, move.from) == 0) return true;
    const std::optional<ActorBatch>& batch = state.evacuation.batch;
    if (batch && batch->sent_at &&
        std::ranges::count(batch->actors, move.piece.actor_id, &Occupant::id) > 0) {
      return true;
    }
    return !move.piece.actor_id.empty() &&
           std::ranges::count(state.nodes.at(move.from).occupancy.occupants, move.piece.actor_id,
                              &Occupant::id) == 0;
  });
}

// A roll-out must not trade a working node for one that dies just after it joins.
bool IsOnTrial(const Round& round, const Replacement& replacement) {
  return replacement.cause == RemovalCause::kOutdated &&
         std::ranges::any_of(replacement.new_nodes, [&](const std::string& id) {
           const Node& node = round.state.nodes.at(id);
           const NodeType* type = round.state.policy.FindType(node.record.node_type);
           return type != nullptr &&
                  round.now - node.joined_at < std::min(Patience(*type), kLongestTrial);
         });
}

// A drain cannot be undone, so each actor must be seen between calls once more. One that has begun
// a call without end would keep its node draining.
void ForgetQuietMoments(const Replacement& replacement, Inventory& inventory) {
  for (const std::string& id : replacement.nodes) {
    for (Occupant& one : inventory.nodes.at(id).occupancy.occupants) {
      one.is_in_call = one.kind == OccupantKind::kActor;
    }
  }
}

// Returns why the replacement is called off, or nothing if it goes on.
std::string Advance(Round& round, Replacement& replacement, Inventory& inventory) {
  const State& state = round.state;
  if (!replacement.progress_at) {
    if (std::string failure = AwaitNewNodes(round, replacement); !failure.empty()) return failure;
    if (replacement.progress_at) ForgetQuietMoments(replacement, inventory);
  }
  if (std::string change = Recheck(round, replacement); !change.empty()) return change;
  if (!replacement.progress_at) return "";
  replacement.obstacle = "its replacement must stay up for a moment";
  if (IsOnTrial(round, replacement)) return "";
  for (const std::string& id : replacement.nodes) {
    Node& node = inventory.nodes.at(id);
    if (node.IsLeaving()) continue;
    if (!MayDoWithout(state, node, replacement)) return "a minimum needs " + id;
    if (state.IsIdle(node)) {
      replacement.obstacle = ObstacleToIdleDrain(node, replacement);
      if (!replacement.obstacle.empty()) continue;
    } else {
      replacement.obstacle = ObstacleToBusyDrain(round, node, replacement);
      if (!replacement.obstacle.empty()) continue;
      if (std::string lack = RecheckRoom(state, node, replacement); !lack.empty()) return lack;
    }
    Disrupt(round, {replacement.cause, replacement.reason, {&node}});
    if (node.passed_over) replacement.obstacle = node.passed_over->obstacle;
    // Waiting for its turn in the budget is no reason to give up.
    replacement.progress_at = round.now;
    if (node.passed_over) continue;
    for (const Move& move : replacement.moves) {
      if (move.from == id && move.piece.actor_id.empty() && inventory.nodes.contains(move.to)) {
        Settle(round, move.piece.shape.resources, inventory.nodes.at(move.to));
      }
    }
  }
  return "";
}

void CallOff(Round& round, const Replacement& replacement, const std::string& why,
             Inventory& inventory) {
  for (const std::string& id : replacement.nodes) {
    Node& node = inventory.nodes.at(id);
    const NodeType* type = round.state.policy.FindType(node.record.node_type);
    if (node.IsLeaving() || type == nullptr) continue;
    round.Emit(EventKind::kReplaceCancelled, node, "Keeping", why);
    // A failed launch has its own backoff.
    if (!replacement.progress_at) continue;
    const int doublings = std::min(node.replacements_cancelled++, kMaxCoolDownDoublings);
    node.left_alone_until =
        round.now + std::min(type->idle_timeout, absl::Minutes(5)) * (1 << doublings);
  }
}

}  // namespace

void KeepNewNodes(const State& state, Plan& plan) {
  // The node that was bought in its place must not cost a node with a driver its place in a
  // minimum.
  std::erase_if(plan.terminate, [&](const Removal& removal) {
    const Node* node = FindNode(state, removal.instance_id);
    return removal.cause == RemovalCause::kIdle && node != nullptr &&
           node->replacements_cancelled > 0 &&
           (node->occupancy.Has(OccupantKind::kDriver) || !node->occupancy.error.ok());
  });
  if (state.replacements.empty()) return;
  const auto is_counted_on = [&](const Removal& removal) {
    const Node* node = FindNode(state, removal.instance_id);
    if (removal.cause != RemovalCause::kNotNeeded && removal.cause != RemovalCause::kIdle) {
      return false;
    }
    return std::ranges::any_of(state.replacements, [&](const Replacement& replacement) {
      if (node == nullptr) {
        return replacement.request_ids.contains(
            removal.instance_id.substr(0, removal.instance_id.rfind('#')));
      }
      // The plan would take a new node for one more than the minimum, and remove any other.
      const NodeType* type = state.policy.FindType(node->record.node_type);
      return IsNewNode(state, *node) ||
             (MayKeepIdleNodes(state, *type) && removal.cause == RemovalCause::kIdle &&
              std::ranges::count(replacement.purchases, type->name, &OfferingKey::node_type) > 0);
    });
  };
  std::erase_if(plan.terminate, is_counted_on);
}

void AdvanceReplacements(Round& round, Inventory& inventory, Consolidating& consolidating) {
  std::vector<Replacement>& replacements = consolidating.replacements;
  for (size_t index = 0; index < replacements.size();) {
    Replacement& replacement = replacements[index];
    DropWhatIsDone(round.state, replacement);
    const std::string why_off =
        replacement.nodes.empty() ? "" : Advance(round, replacement, inventory);
    if (!why_off.empty()) CallOff(round, replacement, why_off, inventory);
    // A node that is slow to empty must not hold up all others.
    const bool is_over = std::ranges::all_of(replacement.nodes, [&](const std::string& id) {
      const Node& node = round.state.nodes.at(id);
      return node.IsLeaving() &&
             round.now - node.record.phase_since > round.timing().busy_drain_timeout;
    });
    if (why_off.empty() && !is_over) {
      ++index;
      continue;
    }
    replacements.erase(replacements.begin() + static_cast<int64_t>(index));
    consolidating.work_changed_at = round.now;
  }
}

void BeginReplacements(Round& round, Inventory& inventory, Consolidating& consolidating) {
  for (Replacement& proposal : std::exchange(consolidating.proposals, {})) {
    const bool has_begun = proposal.obstacle.empty() && Begin(round, proposal, inventory);
    (has_begun ? consolidating.replacements : consolidating.proposals)
        .push_back(std::move(proposal));
  }
}

}  // namespace autoscaler::reconciler
