#include "reconciler/state.h"

#include <algorithm>

namespace autoscaler::reconciler {

void Attempts::Fail(absl::Time now) {
  constexpr int kMaxDoublings = 5;
  answer_due.reset();
  next_at = now + absl::Seconds(1 << std::min(failures, kMaxDoublings));
  ++failures;
}

int64_t PendingLaunch::Outstanding() const {
  return std::max<int64_t>(0, record.count - std::ssize(seen));
}

void Node::SetInstance(Instance latest) {
  instance = std::move(latest);
  unlisted_at_restart = absl::InfinitePast();
  is_head = instance.IsHead();
  if (record.launched_as.offering.empty()) {
    record.launched_as.offering = std::string(instance.Tag(tag::kOffering));
  }
  if (instance.NodeTypeName() != record.node_type) SetType(record.node_type);
}

void Node::SetType(const std::string& node_type) {
  instance.tags[tag::kNodeType] = record.node_type = node_type;
}

bool Node::IsLeaving() const {
  return record.phase == Phase::kDraining || record.phase == Phase::kTerminating ||
         unhealthy_since || orphaned;
}

const Node* State::Head() const {
  const Node* head = nullptr;
  for (const auto& [id, node] : nodes) {
    if (node.is_head && (head == nullptr || !node.live.empty())) head = &node;
  }
  return head;
}

std::string State::WallTime(absl::Time time) const {
  return absl::FormatTime("%H:%M:%S UTC on %b %d", time + wall_clock_offset, absl::UTCTimeZone());
}

bool State::IsIdle(const Node& node) const {
  return std::ranges::all_of(
      node.live, [&](size_t raylet) { return snapshot.nodes[raylet].status == NodeStatus::kIdle; });
}

bool State::HasDrainingRaylet(const Node& node) const {
  return std::ranges::any_of(node.live, [&](size_t raylet) {
    return snapshot.nodes[raylet].status == NodeStatus::kDraining;
  });
}

bool State::HoldsBundles(const Node& node) const {
  return std::ranges::any_of(
      node.live, [&](size_t raylet) { return !snapshot.nodes[raylet].group_ids.empty(); });
}

std::optional<absl::Time> State::DeadlineInRay(const Node& node) const {
  std::optional<absl::Time> earliest;
  for (const size_t raylet : node.live) {
    const std::optional<absl::Time>& own = snapshot.nodes[raylet].drain_deadline;
    if (own && (!earliest || own < earliest)) earliest = own;
  }
  return earliest;
}

const RayNode* State::OnlyRaylet(const Node& node) const {
  if (node.record.phase != Phase::kRunning || node.live.size() != 1 || node.IsLeaving()) {
    return nullptr;
  }
  const RayNode& raylet = snapshot.nodes[node.live.front()];
  return raylet.status == NodeStatus::kDraining ? nullptr : &raylet;
}

double State::PricePerHour() const {
  double price = 0;
  for (const auto& [id, node] : nodes) {
    if (!node.released) price += node.record.launched_as.price_per_hour.value_or(0);
  }
  return price;
}

int64_t State::UnpricedNodes() const {
  return std::ranges::count_if(nodes, [](const auto& entry) {
    return !entry.second.released && !entry.second.record.launched_as.price_per_hour;
  });
}

}  // namespace autoscaler::reconciler
