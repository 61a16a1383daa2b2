
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// The circuit breaker trips when the workers that have lost Ray exceed both this count and share.
constexpr int64_t kBreakerCount = 3;
constexpr double kBreakerShare = 1.0 / 3;

// Ray was restarted on the head. Sends the node back through setup, so that it joins the new Ray.
void BootAgain(Round& round, Node& node) {
  round.Enter(node, Phase::kBooting);
  node.orphaned = false;
  node.setup_job = 0;
  node.setup_ended_at.reset();
  node.setup_turn_at.reset();
  node.partly_joined_at.reset();
  node.machine_start_time = absl::ZeroDuration();
}

void SetHeldByBreaker(Round& round, Node& node, bool held) {
  if (std::exchange(node.record.held_by_breaker, held) != held) round.needs_save = true;
}

void UpdateBreaker(Round& round, const std::vector<Node*>& lost, int64_t workers,
                   Inventory& inventory) {
  const int64_t suspects = std::ssize(lost);
  const bool tripped = suspects > kBreakerCount &&
                       static_cast<double>(suspects) > kBreakerShare * static_cast<double>(workers);
  if (tripped && !inventory.breaker_tripped) {
    round.Emit({.kind = EventKind::kWarning,
                .count = suspects,
                .message = absl::StrCat(suspects, " of ", workers,
                                        " workers lost Ray at once, which points to the network "
                                        "or the head; keeping them for ",
                                        BriefDuration(round.timing().breaker_hold))});
  }
  inventory.breaker_tripped = tripped;
  if (!tripped) return;
  for (Node* node : lost) SetHeldByBreaker(round, *node, true);
}

}  // namespace

void CheckHealth(Round& round, Inventory& inventory) {
  const State& state = round.state;
  int64_t workers = 0;
  std::vector<Node*> lost;
  for (auto& [id, node] : inventory.nodes) {
    if (node.is_head) continue;
    if (!node.live.empty()) node.orphaned = false;
    const Phase phase = node.record.phase;
    if (node.orphaned && state.settings.provider.needs_bootstrap && phase <= Phase::kRunning) {
      BootAgain(round, node);
    } else if (phase == Phase::kRunning) {
      ++workers;
      if (std::ssize(node.live) >= HostCount(state, node)) {
        node.unhealthy_since.reset();
        SetHeldByBreaker(round, node, false);
        continue;
      }
      if (!node.unhealthy_since) node.unhealthy_since = round.now;
      if (!node.orphaned && !node.was_drained) lost.push_back(&node);
    } else if (phase == Phase::kBooting && !node.launched && node.unhealthy_since) {
      // It was adopted with a dead raylet, so it ran Ray before the records were lost.
      ++workers;
      lost.push_back(&node);
    }
  }
  UpdateBreaker(round, lost, workers, inventory);
}

std::string WithDeathReason(std::string reason, const Node& node) {
  return node.death_reason.empty() ? std::move(reason) : reason + ": " + node.death_reason;
}

void DisruptUnhealthy(Round& round, Inventory& inventory, Backoffs& backoffs) {
  const State& state = round.state;
  const Timing& timing = round.timing();
  for (auto& [id, node] : inventory.nodes) {
    if (node.record.phase != Phase::kRunning || node.is_head) continue;
    if (state.HasDrainingRaylet(node)) {
      std::string reason = "something else is draining it";
      if (const std::optional<absl::Time> deadline = state.DeadlineInRay(node)) {
        reason += ", until " + state.WallTime(*deadline);
      }
      Disrupt(round, {RemovalCause::kPreempted, std::move(reason), {&node}});
      continue;
    }
    if (!node.unhealthy_since || state.pause) continue;
    const bool is_certain = node.has_dead_raylet || node.orphaned;
    const absl::Duration grace = node.record.held_by_breaker && !node.orphaned ? timing.breaker_hold
                                 : is_certain                                  ? timing.dead_grace
                                              : timing.absent_grace;
    if (round.seen_at() - *node.unhealthy_since < grace) continue;
    if (node.was_drained && node.live.empty()) {
      Disrupt(round, {RemovalCause::kPreempted, WithDeathReason(kDrainedByOthers, node), {&node}});
      continue;
    }
    NoteDeath(round, node, backoffs);
    Disrupt(round, {.cause = RemovalCause::kUnhealthy,
                    .reason = node.orphaned          ? "it belongs to an earlier start of Ray"
                              : node.has_dead_raylet ? WithDeathReason("its raylet is dead", node)
                                                     : "Ray no longer has a raylet on it",
                    .nodes = {&node},
                    .deadline = round.now + timing.busy_drain_timeout});
  }
}

}  // namespace autoscaler::reconciler
