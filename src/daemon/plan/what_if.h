#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "autoscaler/planner.h"
#include "autoscaler/value.h"

namespace autoscaler::daemon {

// The what-if flags of `plan`, unparsed. `floor` is --request-resources.
struct WhatIf {
  std::vector<std::string> requests;
  std::vector<std::string> groups;
  std::vector<std::string> floor;
  std::vector<std::string> booting;
  std::vector<std::string> unavailable;

  // New entries take the indexes after those already in `demand`.
  absl::Status AddDemand(Demand& demand) const;
  // A list of what stands in braces, as it was typed.
  Value TypedShapes() const;
  // Only booting replicas and unavailable types.
  absl::Status AddToFleet(const Policy& policy, Fleet& fleet) const;
};

}  // namespace autoscaler::daemon
