#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "reconciler/state.h"

namespace autoscaler::reconciler {

// What counts toward the limits. Unlike the plan, it includes nodes that are leaving: at a limit, a
// node must be released before its replacement is launched.
struct Usage {
  std::map<std::string, int64_t, std::less<>> by_type;
  // Only of the offerings that have an id.
  std::map<OfferingKey, int64_t> by_offering;
  int64_t workers = 0;
  int64_t pending = 0;
  int64_t running = 0;
  double price_per_hour = 0;

  void Add(const OfferingKey& offering, int64_t count, std::optional<double> price_of_each);
  int64_t OfType(const std::string& node_type) const;
};

Usage UsageOf(const State& state);

// How many more of the offering the maximums and the budget allow.
int64_t RoomFor(const Policy& policy, const OfferingRef& offering, const Usage& usage);

// Whether the limits, which may have been edited since the request, still have room for the launch.
bool FitsLimits(const State& state, const PendingLaunch& launch);

}  // namespace autoscaler::reconciler
