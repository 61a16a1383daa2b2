#include "reconciler/usage.h"

#include <algorithm>
#include <cmath>

namespace autoscaler::reconciler {

void Usage::Add(const OfferingKey& offering, int64_t count, std::optional<double> price_of_each) {
  by_type[offering.node_type] += count;
  if (!offering.id.empty()) by_offering[offering] += count;
  workers += count;
  price_per_hour += price_of_each.value_or(0) * static_cast<double>(count);
}

int64_t Usage::OfType(const std::string& node_type) const {
  const auto found = by_type.find(node_type);
  return found == by_type.end() ? 0 : found->second;
}

Usage UsageOf(const State& state) {
  Usage usage;
  for (const auto& [id, node] : state.nodes) {
    const std::optional<double> price = node.record.launched_as.price_per_hour;
    if (node.is_head) usage.price_per_hour += price.value_or(0);
    if (node.is_head || node.released) continue;
    usage.Add(node.record.Key(), 1, price);
    usage.pending +=
        node.record.phase == Phase::kBooting && !node.orphaned && !node.is_overdue ? 1 : 0;
    usage.running += node.record.phase == Phase::kRunning ? 1 : 0;
  }
  for (const auto& [id, launch] : state.launches) {
    usage.Add(launch.record.Key(), launch.Outstanding(), launch.record.launched_as.price_per_hour);
    usage.pending += launch.Outstanding();
  }
  return usage;
}

int64_t RoomFor(const Policy& policy, const OfferingRef& offering, const Usage& usage) {
  const NodeType& type = offering.type();
  int64_t room =
      std::min(type.max_workers - usage.OfType(type.name), policy.max_workers - usage.workers);
  if (const std::optional<int64_t> limit = offering.own_limit()) {
    const auto taken = usage.by_offering.find(offering.key());
    room = std::min(room, *limit - (taken == usage.by_offering.end() ? 0 : taken->second));
  }
  const std::optional<double> price = offering.price_per_hour();
  if (offering.IsWithheld() || (policy.max_price_per_hour && !price)) return 0;
  if (policy.max_price_per_hour && price > 0) {
    constexpr double kRoundingSlack = 1e-9;
    const double left = *policy.max_price_per_hour - usage.price_per_hour + kRoundingSlack;
    room = static_cast<int64_t>(
        std::clamp(std::floor(left / *price), 0.0, std::max(0.0, static_cast<double>(room))));
  }
  return std::max<int64_t>(0, room);
}

bool FitsLimits(const State& state, const PendingLaunch& launch) {
  const LaunchRecord& record = launch.record;
  Usage others = UsageOf(state);
  others.Add(record.Key(), -launch.Outstanding(), record.launched_as.price_per_hour);
  return RoomFor(state.policy, *FindOffering(state.policy, record.Key()), others) >= record.count;
}

}  // namespace autoscaler::reconciler
