#pragma once

#include <vector>

#include "absl/status/status.h"
#include "conformance/trial.h"

namespace autoscaler::conformance {

struct Rule {
  const char* name;
  // Unimplemented means that the rule does not apply.
  absl::Status (*check)(ConformanceRun&);
  // If an essential rule does not pass, all later rules are skipped.
  bool essential = false;
};

// In the order in which they must run.
std::vector<Rule> AllRules();

}  // namespace autoscaler::conformance
