#include "reconciler/usage.h"

#include <algorithm>
#include <cmath>

namespace autoscaler::reconciler {

void Usage::Add(const std::string& node_type, int64_t count, std::optional<double> price_of_each) {
  by_type[node_type] += count;
  workers += count;
  price_per_hour += price_of_each.value_or(0) * static_cast<double>(count);
}

Usage UsageOf(const State& state) {
  Usage usage;
  for (const auto& [id, machine] : state.machines) {
    const std::optional<double> price = machine.record.launched_as.price_per_hour;
    if (machine.is_head) usage.price_per_hour += price.value_or(0);
    if (machine.is_head || machine.released) continue;
    usage.Add(machine.record.node_type, 1, price);
    usage.pending += machine.record.phase == Phase::kBooting && !machine.orphaned ? 1 : 0;
    usage.running += machine.record.phase == Phase::kRunning ? 1 : 0;
  }
  for (const auto& [id, launch] : state.launches) {
    usage.Add(launch.record.node_type, launch.Outstanding(),
              launch.record.launched_as.price_per_hour);
    usage.pending += launch.Outstanding();
  }
  return usage;
}

int64_t RoomFor(const Policy& policy, const NodeType& type, const Usage& usage) {
  const auto of_type = usage.by_type.find(type.name);
  int64_t room = std::min(type.max_workers - (of_type == usage.by_type.end() ? 0 : of_type->second),
                          policy.max_workers - usage.workers);
  if (policy.max_price_per_hour && !type.price_per_hour) return 0;
  if (policy.max_price_per_hour && type.price_per_hour > 0) {
    constexpr double kRoundingSlack = 1e-9;
    const double left = *policy.max_price_per_hour - usage.price_per_hour + kRoundingSlack;
    room = static_cast<int64_t>(std::clamp(std::floor(left / *type.price_per_hour), 0.0,
                                           std::max(0.0, static_cast<double>(room))));
  }
  return std::max<int64_t>(0, room);
}

bool FitsLimits(const State& state, const PendingLaunch& launch) {
  const LaunchRecord& record = launch.record;
  Usage others = UsageOf(state);
  others.Add(record.node_type, -launch.Outstanding(), record.launched_as.price_per_hour);
  return RoomFor(state.policy, *state.policy.FindType(record.node_type), others) >= record.count;
}

}  // namespace autoscaler::reconciler
