#include <algorithm>

#include "absl/strings/str_cat.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// Terminate is sent again if the instance is still listed this long after the listing lag.
constexpr absl::Duration kTerminationPatience = absl::Seconds(30);

// Whether Ray came up on the node after the decision to terminate it, as when a launch was
// cancelled but the Terminate call failed.
bool HasUndrainedRaylet(const State& state, const Node& node) {
  return std::ranges::any_of(node.live, [&](size_t index) {
    const RayNode& raylet = state.snapshot.nodes[index];
    // Work on a raylet that someone else is draining has had no deadline from us.
    const bool has_had_its_time = raylet.status == NodeStatus::kDraining &&
                                  (HasDrained(raylet) || node.record.drain_deadline);
    return !has_had_its_time && !node.drains.contains(raylet.node_id);
  });
}

}  // namespace

void BeginTermination(Round& round, Node& node) {
  round.Enter(node, Phase::kTerminating);
  round.Emit(EventKind::kTerminate, node, "Terminating", node.record.reason);
}

void SendTerminations(Round& round, Inventory& inventory) {
  const State& state = round.state;
  Terminate batch;
  for (auto& [id, node] : inventory.nodes) {
    if (node.record.phase != Phase::kTerminating || !node.instance.IsWorker()) continue;
    Attempts& attempts = node.termination;
    if (attempts.IsOverdue(round.now)) attempts.Fail(round.now);
    if (!attempts.IsDue(round.now)) continue;
    if (MayHaveUnclaimedRaylet(state, node)) continue;
    if (HasUndrainedRaylet(state, node)) {
      round.Emit(EventKind::kDrainRefused, node, "Keeping", "Ray is running on it after all");
      node.released = false;
      CancelRemoval(round, node);
      continue;
    }
    if (IsHeldByPause(state, node.record.cause)) continue;
    attempts.answer_due = round.now + round.timing().provider_call;
    batch.instance_ids.push_back(id);
  }
  if (!batch.instance_ids.empty()) round.result.commands.emplace_back(std::move(batch));
}

void Apply(Round& round, const TerminateFinished& input, Inventory& inventory) {
  const State& state = round.state;
  int64_t first_failures = 0;
  for (const std::string& id : input.instance_ids) {
    const auto found = inventory.nodes.find(id);
    if (found == inventory.nodes.end() || found->second.record.phase != Phase::kTerminating)
      continue;
    Node& node = found->second;
    if (input.status.ok()) {
      node.released = true;
      node.termination = {.next_at = round.now + state.settings.provider.listing_lag +
                                     kTerminationPatience};
    } else {
      first_failures += node.termination.failures == 0 ? 1 : 0;
      node.termination.Fail(round.now);
    }
  }
  if (first_failures == 0) return;
  round.Emit(
      {.kind = EventKind::kWarning,
       .count = first_failures,
       .message = absl::StrCat("Could not terminate all of ", first_failures,
                               " instances, and will keep trying: ", input.status.message())});
}

}  // namespace autoscaler::reconciler
