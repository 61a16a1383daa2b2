#pragma once

#include <string>

#include "absl/time/time.h"
#include "autoscaler/planner.h"
#include "autoscaler/value.h"
#include "status/status.h"

namespace autoscaler::daemon {

// A plan, with what it was made from.
struct PlanReport {
  const Policy& policy;
  const Snapshot& snapshot;
  const Fleet& fleet;
  const Plan& plan;
  absl::Duration planning_time;
  // Only where the running work is known.
  std::vector<status::ReplacementStatus> replacements;
  std::vector<std::string> cordoned;

  // As docs/decisions.md describes.
  Value ToValue() const;
  std::string ToText() const;
};

}  // namespace autoscaler::daemon
