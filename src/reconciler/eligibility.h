#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "reconciler/state.h"

// What consolidation may do to a node, and why not. The status shows the same answers.
namespace autoscaler::reconciler {

// kNone for a node whose type has left the config.
Consolidation ConsolidationOf(const State& state, const Node& node);

// How long something must hold before consolidation acts on it.
inline absl::Duration Patience(const NodeType& type) { return type.idle_timeout / 10; }

// Whether giving the node up lowers the bill: it is not the head, a fixed host or free.
bool CostsMoney(const State& state, const Node& node);

// Whether the worker's type has been edited since its launch, so that it would not be launched now.
bool IsOutdated(const State& state, const Node& node);

// Why a running worker must be replaced, whatever it costs.
struct Due {
  RemovalCause cause = RemovalCause::kOutdated;
  std::string reason;
};
std::optional<Due> DueOf(const State& state, const Node& node, absl::Time now);

// Why no node of the type is replaced with one of the same type now. Empty if one may be.
std::string RollOutHold(const State& state, const OfferingKey& offering, absl::Time now);

// Why the node's actors may not be restarted elsewhere. Empty if they may, or it has none. Tasks
// are no obstacle: they are waited for.
std::string ObstacleToMove(const State& state, const Node& node);
// Why a Serve replica on the node could not leave now, other than for our own last move.
std::string ObstacleInServe(const State& state, const Node& node);

// The room that the node's stream of short tasks needs. Unset if its tasks are long, or it is too
// soon to tell.
std::optional<Resources> TaskStreamOf(const State& state, const Node& node, absl::Time now);

// The replacement that has the node among its old nodes, or null.
const Replacement* FindReplacement(const std::vector<Replacement>& replacements, const Node& node);

// Whether a replacement that is under way has launched the node, or counts on it in place of a
// launch.
bool IsNewNode(const State& state, const Node& node);

// The room of a node that has an OnlyRaylet, less what the replacements but `except` will move
// there.
consolidation::FreeRoom UnpromisedRoom(const State& state, const Node& node,
                                       const Replacement* except);

// By instance id: the nodes that meet `request_resources` in the plan, with what each holds of it.
std::map<std::string, const Placement*> NodesForFloor(const State& state);

// The offering that would take the node's place: its own, or else another of its type. Those in
// backoff come last, and in a family the cheapest that is as large comes first. Unset if the limits
// have room for none while the node is there.
std::optional<OfferingRef> LikeForLike(const State& state, const Node& node);
// Whether LikeForLike is unset.
bool IsAtLimit(const State& state, const Node& node);

// Whether the node is leaving for a cause with RemovalRules::lets_work_finish.
bool LetsWorkFinish(const Node& node);
// Whether the node is to be drained, and Ray has not been told yet.
bool AwaitsDrain(const State& state, const Node& node);

// How many busy nodes may be disrupted at once.
int64_t DisruptionBudget(const State& state);

}  // namespace autoscaler::reconciler
