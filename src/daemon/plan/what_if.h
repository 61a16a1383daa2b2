#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "autoscaler/planner.h"

namespace autoscaler::daemon {

// What the flags of `plan` suppose about the cluster, as typed.
struct WhatIf {
  std::vector<std::string> requests;
  std::vector<std::string> groups;
  std::vector<std::string> floor;
  std::vector<std::string> booting;
  std::vector<std::string> unavailable;

  // Entries are numbered on from those that are there.
  absl::Status AddDemand(Demand& demand) const;
  // Only booting replicas and unavailable types.
  absl::Status AddToFleet(const Policy& policy, Fleet& fleet) const;
};

}  // namespace autoscaler::daemon
