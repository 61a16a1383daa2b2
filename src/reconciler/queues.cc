// How fast the running nodes work off each queue, so that no node is bought for work that will
// have started before the node has booted.

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>

#include "model/resource_kinds.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// With more shapes than this, no queue is watched.
constexpr size_t kMostQueues = 64;
// What was measured counts half after this long.
constexpr absl::Duration kHalfLife = absl::Minutes(30);
// A queue is expected again while more than this many of its returns still count.
constexpr double kManyReturns = 2;
constexpr absl::Duration kReturnsHalfLife = absl::Minutes(10);
// A queue is waited out if that takes no more than this share of a boot. Work that keeps arriving
// gets far less, since a new node also serves what is yet to come.
constexpr double kBatchShare = 0.9;
constexpr double kStreamShare = 0.15;
// A queue that has not moved for this share of a boot, or for this many of its usual gaps, is of
// longer work than was measured.
constexpr double kStillShare = 0.25;
constexpr double kStillGaps = 5;
// How long a queue of unknown pace is watched before nodes are bought, as a share of a boot.
constexpr double kFirstLookShare = 0.05;
// The pace of a queue counts as known once it has served this many units.
constexpr double kUnitsToMeasure = 3;

double Faded(double value, absl::Duration elapsed, absl::Duration half_life) {
  return value * std::exp2(-absl::FDivDuration(elapsed, half_life));
}

// How many units of the shape the running nodes hold when they have nothing else to do.
double UnitsRunning(const State& state, const Shape& shape) {
  double units = 0;
  for (const RayNode& raylet : state.snapshot.nodes) {
    if (raylet.status != NodeStatus::kBusy) continue;
    units += static_cast<double>(consolidation::UnitsThatFit(raylet.total, shape.resources));
  }
  return units;
}

// How many of the queue's units the running nodes will start within a boot.
int64_t UnitsServedSoon(const Round& round, const Shape& shape, absl::Duration boot_time) {
  const auto found = round.state.queues.find(shape);
  if (found == round.state.queues.end()) return 0;
  const QueueWatch& queue = found->second;
  if (queue.served < kUnitsToMeasure) {
    // Work that has only just filled the nodes may turn out to be short. That is worth a moment.
    const absl::Duration moment = boot_time * kFirstLookShare;
    const bool is_new =
        round.now - queue.since < moment &&
        std::ranges::any_of(
            round.state.nodes,
            [&](const auto& entry) {
              const Node& node = entry.second;
              const RayNode* raylet = round.state.OnlyRaylet(node);
              return raylet != nullptr && round.now - node.occupancy.changed_at < moment &&
                     raylet->status == NodeStatus::kBusy &&
                     consolidation::UnitsThatFit(raylet->total, shape.resources) > 0 &&
                     !node.occupancy.Has(OccupantKind::kActor) &&
                     !node.occupancy.Has(OccupantKind::kGroup);
            });
    return is_new ? queue.count : 0;
  }
  const double per_second = queue.served / queue.unit_seconds * UnitsRunning(round.state, shape);
  const absl::Duration still_for = round.now - queue.moved_at;
  if (still_for > boot_time * kStillShare ||
      (still_for > round.timing().demand_lag &&
       absl::ToDoubleSeconds(still_for) * per_second > kStillGaps)) {
    return 0;
  }
  const bool is_batch = static_cast<double>(queue.served_in_a_row) >= kUnitsToMeasure;
  const absl::Duration horizon = boot_time * (is_batch ? kBatchShare : kStreamShare);
  return static_cast<int64_t>(std::min(per_second * absl::ToDoubleSeconds(horizon), 1e15));
}

}  // namespace

void WatchQueues(const Round& round, DemandHistory& history) {
  const State& state = round.state;
  const std::vector<Request>& requests = state.snapshot.demand.requests;
  const absl::Time at = round.seen_at();
  std::map<Shape, int64_t> counts;
  for (size_t i = 0; requests.size() <= kMostQueues && i < requests.size(); ++i) {
    counts[requests[i].shape] += requests[i].count;
    history.queues.try_emplace(requests[i].shape, QueueWatch{.seen_at = at});
  }
  for (auto& [shape, queue] : history.queues) {
    const auto waiting = counts.find(shape);
    const int64_t count = waiting == counts.end() ? 0 : waiting->second;
    if (count == 0 && queue.count == 0) continue;
    const absl::Duration elapsed = std::max(at - queue.seen_at, absl::ZeroDuration());
    queue.served = Faded(queue.served, elapsed, kHalfLife);
    queue.unit_seconds = Faded(queue.unit_seconds, elapsed, kHalfLife);
    queue.returns = Faded(queue.returns, elapsed, kReturnsHalfLife) + (queue.count == 0 ? 1 : 0);
    const bool has_grown =
        count > queue.count && queue.count > 0 && at - queue.since > round.timing().demand_lag;
    if (has_grown) queue.served_in_a_row = 0;
    if (queue.count == 0) queue.since = queue.moved_at = at;
    // What a new node takes says nothing of how long the work runs.
    const bool is_telling = queue.seen_at - state.last_join_at > round.timing().demand_lag;
    if (queue.count > 0 && is_telling) {
      const double units = UnitsRunning(state, shape);
      queue.unit_seconds += units * absl::ToDoubleSeconds(elapsed);
      // A queue that vanishes at once may have been cancelled.
      const auto served = static_cast<double>(std::max<int64_t>(0, queue.count - count));
      queue.served += count == 0 ? std::min(served, units) : (units > 0 ? served : 0);
      if (count > 0) queue.served_in_a_row += static_cast<int64_t>(served);
    }
    if (count < queue.count) queue.moved_at = at;
    queue.count = count;
    queue.seen_at = at;
  }
  std::erase_if(history.queues, [&](const auto& entry) {
    const QueueWatch& queue = entry.second;
    return queue.count == 0 &&
           (history.queues.size() > kMostQueues || at - queue.seen_at > 4 * kHalfLife);
  });
}

bool ExpectsQueueAgain(const Round& round, const Node& booting) {
  const State& state = round.state;
  const auto offering = FindOffering(state.policy, booting.record.Key());
  const bool has_stream =
      offering && std::ranges::any_of(state.queues, [&](const auto& entry) {
        const auto& [shape, queue] = entry;
        return Faded(queue.returns, round.now - queue.seen_at, kReturnsHalfLife) > kManyReturns &&
               Covers(offering->HostResources(), shape.resources);
      });
  return has_stream && std::ranges::none_of(state.nodes, [&](const auto& entry) {
           const InstanceRecord& other = entry.second.record;
           return other.phase == Phase::kBooting &&
                  std::tie(other.created_at, other.id) <
                      std::tie(booting.record.created_at, booting.record.id);
         });
}

std::map<OfferingKey, int64_t> LaunchesForPassingQueues(const Round& round) {
  const State& state = round.state;
  if (state.queues.empty()) return {};
  std::map<int, const Shape*> shapes;
  for (const Request& request : state.snapshot.demand.requests) {
    shapes[request.index] = &request.shape;
  }
  std::map<Shape, int64_t> served_soon;
  std::map<OfferingKey, int64_t> needless;
  for (const Placement& placement : state.plan.placements) {
    const NodeType* type =
        placement.new_nodes == 0 ? nullptr : state.policy.FindType(placement.node_type);
    if (type == nullptr || type->consolidation == Consolidation::kNone ||
        type->hosts_per_replica > 1 || state.boot_times.empty()) {
      continue;
    }
    const auto own = state.boot_times.find(type->name);
    const absl::Duration boot_time = own != state.boot_times.end()
                                         ? own->second
                                         : std::ranges::min(state.boot_times | std::views::values);
    int64_t nodes = placement.new_nodes;
    std::vector<std::pair<int64_t*, int64_t>> takes;
    for (const Holding& holding : placement.holds) {
      const auto shape = shapes.find(holding.demand.index);
      if (holding.demand.kind != DemandKind::kRequest || shape == shapes.end()) nodes = 0;
      if (nodes == 0) break;
      const auto [entry, is_new] = served_soon.try_emplace(*shape->second);
      if (is_new) entry->second = UnitsServedSoon(round, *shape->second, boot_time);
      nodes = std::min(nodes, entry->second / holding.count);
      takes.emplace_back(&entry->second, holding.count);
    }
    for (const auto& [left, count] : takes) *left -= nodes * count;
    if (nodes > 0) needless[{type->name, placement.offering}] += nodes;
  }
  return needless;
}

}  // namespace autoscaler::reconciler
