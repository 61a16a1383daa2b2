#pragma once

#include <optional>
#include <string>

#include "reconciler/state.h"

namespace autoscaler::daemon {

// For a daemon that only observes: says what the plan would do, whenever that changes.
class IntentLog {
 public:
  void Update(const reconciler::State& state);

 private:
  std::optional<std::string> last_intent_;
};

}  // namespace autoscaler::daemon
