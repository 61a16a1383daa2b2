#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "reconciler/state.h"

namespace autoscaler::reconciler {

// Everything that is paid for or may be. Unlike the plan, it counts machines on their way out:
// they are released first, and replaced after.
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

// Whether the limits still leave room for a launch that was requested under other ones.
bool FitsLimits(const State& state, const PendingLaunch& launch);

}  // namespace autoscaler::reconciler
