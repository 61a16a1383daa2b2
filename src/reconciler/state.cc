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

void Machine::SetInstance(Instance latest) {
  instance = std::move(latest);
  is_head = instance.IsHead();
  if (instance.NodeTypeName() != record.node_type) SetType(record.node_type);
}

void Machine::SetType(const std::string& node_type) {
  instance.tags[tag::kNodeType] = record.node_type = node_type;
}

bool Machine::IsLeaving() const {
  return record.phase == Phase::kDraining || record.phase == Phase::kTerminating ||
         unhealthy_since || orphaned;
}

const Machine* State::Head() const {
  const Machine* head = nullptr;
  for (const auto& [id, machine] : machines) {
    if (machine.is_head && (head == nullptr || !machine.live.empty())) head = &machine;
  }
  return head;
}

bool State::IsIdle(const Machine& machine) const {
  return std::ranges::all_of(
      machine.live, [&](size_t node) { return snapshot.nodes[node].status == NodeStatus::kIdle; });
}

bool State::HasDrainingRaylet(const Machine& machine) const {
  return std::ranges::any_of(machine.live, [&](size_t node) {
    return snapshot.nodes[node].status == NodeStatus::kDraining;
  });
}

double State::PricePerHour() const {
  double price = 0;
  for (const auto& [id, machine] : machines) {
    if (!machine.released) price += machine.record.launched_as.price_per_hour.value_or(0);
  }
  return price;
}

int64_t State::UnpricedMachines() const {
  return std::ranges::count_if(machines, [](const auto& entry) {
    return !entry.second.released && !entry.second.record.launched_as.price_per_hour;
  });
}

}  // namespace autoscaler::reconciler
