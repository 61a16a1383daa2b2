#pragma once

#include <cstdint>
#include <optional>

#include "absl/time/time.h"
#include "loop/environment.h"

namespace autoscaler::harness {

// Sees all that passes between the reconciler and the world.
class Observer : public loop::Observer {
 public:
  // A daemon starts, from these records unless they were lost.
  virtual void OnStarted(const std::optional<Records>& /*records*/) {}
  // Called once the save or the launch has taken effect in the simulated world.
  virtual void OnSaved(const Records& /*records*/) {}
  virtual void OnLaunched(const LaunchRequest& /*request*/, int64_t /*count*/,
                          absl::Time /*commanded_at*/) {}
};

}  // namespace autoscaler::harness
