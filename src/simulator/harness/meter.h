#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "autoscaler/policy.h"
#include "simulator/harness/outcome.h"
#include "simulator/harness/rig/peers.h"
#include "simulator/harness/rig/stage.h"

namespace autoscaler::harness {

// Unset if nothing has waited.
std::optional<absl::Duration> WaitAtQuantile(const std::map<absl::Duration, int64_t>& count_by_wait,
                                             double quantile);

// Adds up the cost, usage and waits of a simulation, exactly and not by sampling.
class Meter {
 public:
  explicit Meter(const Stage& stage) : stage_(stage) {}

  // Accounts for the time from now to `end`, in which nothing changes. Call before time advances.
  void HoldUntil(absl::Time end);
  void CountWait(absl::Duration waited, int64_t count) { count_by_wait_[waited] += count; }
  void CountLaunch(const LaunchRequest& request, int64_t count);

  Outcome Read() const;

 private:
  Levels CurrentLevels() const;
  void AddSamples(const Levels& levels, absl::Duration end);

  const Stage& stage_;
  std::map<std::string, TypeUsage> types_;
  // Each level times the hours for which it held.
  Levels totals_;
  double peak_workers_ = 0;
  std::map<absl::Duration, int64_t> count_by_wait_;
  std::vector<Sample> timeline_;
  absl::Duration sample_interval_ = absl::Seconds(1);
};

}  // namespace autoscaler::harness
