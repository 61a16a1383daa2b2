#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "model/status_macros.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// How many launched hosts may await the end of setup, per setup slot. With two, one machine starts
// while another is set up, and no machine is billed for waiting much longer than one setup.
constexpr int64_t kHostsBoughtPerSlot = 2;
// Logins cost the head processor time, and a thousand in one instant would starve Ray's GCS.
constexpr int64_t kSetupsStartedPerSecond = 32;
// A running daemon steps every second, unless a plan takes longer.
constexpr absl::Duration kShortestGap = absl::Seconds(30);

// A node whose type has left the config is not set up, but waits: the edit may yet be undone.
bool NeedsSetup(const State& state, const Node& node) {
  return state.settings.provider.needs_bootstrap && node.record.phase == Phase::kBooting &&
         node.instance.IsWorker() && node.instance.running && node.setup_job == 0 &&
         node.live.empty() && !MayHaveAnonymousRaylet(state, node) &&
         state.policy.FindType(node.record.node_type) != nullptr;
}

// Time in the provider's queue is no part of the boot.
absl::Time BootStart(const Node& node) {
  return std::max(node.record.phase_since, node.queued_until);
}

// Stops the boot timeout of nodes that wait for a setup slot. Any other wait counts toward it.
void PauseBootTimeouts(Round& round, Inventory& inventory) {
  const State& state = round.state;
  if (!state.settings.provider.needs_bootstrap) return;
  const bool starts_setups = state.Head() != nullptr && MaySetUp(state, round.now);
  for (auto& [id, node] : inventory.nodes) {
    node.awaits_setup_slot = false;
    if (node.record.phase == Phase::kBooting && !node.instance.running && !node.setup_turn_at) {
      node.machine_start_time =
          std::max(*state.listing_view.asked_at - BootStart(node), absl::ZeroDuration());
    } else if (NeedsSetup(state, node) && (starts_setups || !node.setup_turn_at)) {
      node.setup_turn_at = round.now;
    }
  }
}

absl::Duration TimeSpentBooting(const Node& node, absl::Time at) {
  if (!node.setup_turn_at) return at - BootStart(node);
  return node.machine_start_time + (at - *node.setup_turn_at);
}

// Why a booting worker will not join, if that is known by now.
absl::Status BootFailure(const Round& round, const Node& node) {
  const State& state = round.state;
  if (!node.instance.failure.ok()) return node.instance.failure;
  if (!node.setup_error.ok()) return node.setup_error;
  // On an adopted slice, a dead raylet may be from an earlier life of a host that is yet to join.
  const absl::Duration grace = node.record.held_by_breaker          ? round.timing().breaker_hold
                               : node.launched || node.live.empty() ? round.timing().dead_grace
                                                                    : round.timing().join_timeout;
  if (node.unhealthy_since && round.now - *node.unhealthy_since >= grace) {
    return absl::UnknownError("its raylet died while the node was starting");
  }
  // Judged by the snapshot's time, so that a node that joined since then is not given up.
  const absl::Time seen_at = round.seen_at();
  const NodeType* type = state.policy.FindType(node.record.node_type);
  const absl::Duration limit = type != nullptr ? type->boot_timeout : NodeType().boot_timeout;
  if (seen_at - state.watching_since < std::min(limit, round.timing().join_timeout)) {
    return absl::OkStatus();
  }
  if (node.setup_ended_at && seen_at - *node.setup_ended_at > round.timing().join_timeout) {
    return absl::UnknownError(
        absl::StrCat("its start commands succeeded, but no raylet joined within ",
                     BriefDuration(round.timing().join_timeout),
                     "; check the address in `ray start` and the firewall"));
  }
  // The host that has just joined may have work, and the others are probably moments behind.
  if (node.partly_joined_at && seen_at - *node.partly_joined_at <= round.timing().join_timeout) {
    return absl::OkStatus();
  }
  if (TimeSpentBooting(node, seen_at) <= limit) return absl::OkStatus();
  const char* stage = !node.instance.running ? "the machine did not start"
                      : node.IsSettingUp()   ? "its setup did not finish"
                                             : "Ray did not join";
  return absl::UnknownError(absl::StrCat(stage, " within ", BriefDuration(limit),
                                         "; if it is only slow, raise boot_timeout_s"));
}

}  // namespace

void Apply(Round& round, SetupFinished input, Inventory& inventory) {
  const auto found = inventory.nodes.find(input.instance_id);
  if (found == inventory.nodes.end() || found->second.setup_job != input.job) return;
  Node& node = found->second;
  // If false, the input is from an update (file sync or setup commands) beside a running Ray.
  const bool ends_first_setup = node.IsSettingUp();
  if (std::exchange(node.setup_spans_gap, false) && ends_first_setup && !input.status.ok() &&
      node.record.phase == Phase::kBooting) {
    // StartSetups begins it again.
    node.setup_job = 0;
    return;
  }
  if (ends_first_setup) node.setup_ended_at = round.now;
  if (input.status.ok()) return;
  if (node.record.phase == Phase::kBooting && ends_first_setup) {
    node.setup_error = std::move(input.status);
  } else if (node.record.phase == Phase::kRunning) {
    round.Emit(EventKind::kUpdateFailed, node, "Keeping",
               absl::StrCat("Ray runs, but an update failed: ", input.status.message()));
  }
}

void NoteGap(const Round& round, Inventory& inventory) {
  const absl::Duration gap = round.now - std::exchange(inventory.stepped_at, round.now);
  if (gap < kShortestGap) return;
  inventory.watching_since = round.now;
  for (auto& [id, node] : inventory.nodes) {
    if (node.record.phase != Phase::kBooting || !node.setup_turn_at) continue;
    *node.setup_turn_at += gap;
    node.setup_spans_gap = node.IsSettingUp();
  }
}

void RecordJoins(Round& round, Inventory& inventory, Backoffs& backoffs) {
  const State& state = round.state;
  for (auto& [id, node] : inventory.nodes) {
    if (node.record.phase != Phase::kBooting) continue;
    if (!node.live.empty() && !node.partly_joined_at) node.partly_joined_at = round.now;
    if (std::ssize(node.live) >= HostCount(state, node)) {
      const absl::Duration boot_time = round.now - node.record.phase_since;
      const absl::Duration queue_time = BootStart(node) - node.record.phase_since;
      round.Enter(node, Phase::kRunning);
      node.joined_at = round.now;
      if (node.is_head || boot_time == absl::ZeroDuration()) continue;
      round.Emit(EventKind::kJoined, node, "Node", "joined after " + BriefDuration(boot_time));
      ResetBackoff(round, node, backoffs);
      inventory.last_join_at = round.now;
      if (node.launched) inventory.boot_times[node.record.node_type] = boot_time - queue_time;
    } else if (node.has_dead_raylet && !node.is_head && !state.settings.provider.needs_bootstrap) {
      if (!node.unhealthy_since) node.unhealthy_since = round.now;
    }
  }
  PauseBootTimeouts(round, inventory);
}

void StartSetups(Round& round, Inventory& inventory) {
  const State& state = round.state;
  const Node* head = state.Head();
  if (!state.settings.provider.needs_bootstrap || head == nullptr) return;
  int64_t taken = 0;
  int64_t just_started = 0;
  std::vector<Node*> queue;
  for (auto& [id, node] : inventory.nodes) {
    if (NeedsSetup(state, node)) queue.push_back(&node);
    // A node that has joined holds no slot, since `ray start --block` never returns.
    if (node.record.phase == Phase::kBooting && node.IsSettingUp()) {
      taken += HostCount(state, node);
      if (round.now - node.setup_turn_at.value_or(absl::InfinitePast()) < absl::Seconds(1)) {
        just_started += HostCount(state, node);
      }
    }
  }
  std::ranges::stable_sort(queue, {}, [](const Node* one) { return one->record.phase_since; });
  for (Node* node : queue) {
    node->awaits_setup_slot =
        taken >= state.settings.setup_slots || just_started >= kSetupsStartedPerSecond;
    if (node->awaits_setup_slot) continue;
    taken += HostCount(state, *node);
    just_started += HostCount(state, *node);
    node->setup_turn_at = round.now;
    node->setup_job = ++inventory.last_serial;
    round.result.commands.emplace_back(SetUpNode{node->instance, head->instance, node->setup_job});
  }
}

int64_t RoomInSetupQueue(const State& state, const NodeType& type) {
  if (!state.settings.provider.needs_bootstrap) return std::numeric_limits<int64_t>::max();
  int64_t room = kHostsBoughtPerSlot * state.settings.setup_slots;
  for (const auto& [id, node] : state.nodes) {
    if (node.record.phase == Phase::kBooting && !node.is_head && !node.setup_ended_at &&
        !node.instance.placeholder) {
      room -= HostCount(state, node);
    }
  }
  for (const auto& [id, launch] : state.launches) {
    const NodeType* launched = state.policy.FindType(launch.record.node_type);
    room -= launch.Outstanding() * (launched == nullptr ? 1 : launched->hosts_per_replica);
  }
  // Wait for room for a batch: the provider would throttle one launch call per freed slot.
  if (room * 8 < state.settings.setup_slots) return 0;
  // Rounded up, so that a replica with more hosts than `room` can still be launched.
  return (room + type.hosts_per_replica - 1) / type.hosts_per_replica;
}

void GiveUpOnFailedBoots(Round& round, Inventory& inventory, Backoffs& backoffs) {
  for (auto& [id, node] : inventory.nodes) {
    if (node.record.phase != Phase::kBooting || node.is_head) continue;
    if (MayHaveAnonymousRaylet(round.state, node)) continue;
    const absl::Status failure = BootFailure(round, node);
    if (failure.ok()) continue;
    round.Emit(EventKind::kBootFailed, node, "Giving up on", failure.message());
    StartBackoff(round, node.record.Key(), WithContext(failure, id), node.record.created_at,
                 backoffs);
    Disrupt(round, {.cause = RemovalCause::kBootFailed,
                    .reason = "it failed to start",
                    .nodes = {&node},
                    .deadline = round.now + round.timing().busy_drain_timeout});
  }
}

}  // namespace autoscaler::reconciler
