#pragma once

#include <optional>
#include <vector>

#include "ledger/run.h"

namespace autoscaler::ledger {

// What is paid for at one moment.
struct Reading {
  struct InUse {
    Machine machine;
    Use use = Use::kUnwatched;
  };

  absl::Time at;
  std::vector<InUse> machines;
  // Their spend is that of one hour.
  std::vector<JobCharge> jobs;
  // Where it is unknown, the fleet counts as ideal.
  std::optional<double> ideal_price_per_hour;
};

// Turns readings into a run's charges. Each reading holds until the next. A long pause between two,
// and the time before the first, is billed as unwatched.
class Meter {
 public:
  explicit Meter(Run run) : run_(std::move(run)) {}

  // Returns whether a machine has come or gone.
  bool Take(Reading reading);
  // Bills the last reading up to `now`. False, and nothing is billed, if there is no recent one.
  bool AdvanceTo(absl::Time now);

  const Run& run() const { return run_; }

 private:
  void KeepRates(Reading reading);

  Run run_;
  absl::Time read_at_ = absl::InfinitePast();
  // For one hour, by the last reading.
  std::vector<Charge> hourly_;
  std::vector<JobCharge> hourly_jobs_;
};

}  // namespace autoscaler::ledger
