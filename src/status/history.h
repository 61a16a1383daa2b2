#pragma once

#include <vector>

#include "absl/time/time.h"
#include "status/status.h"

namespace autoscaler::status {

// The figures that the page charts, for up to a day. Samples thin out as it grows, so that its
// size is bounded.
class History {
 public:
  struct Sample {
    absl::Time at;
    double running = 0;
    double pending = 0;
    double demand = 0;
    double unplaced = 0;
    double price_per_hour = 0;
  };

  static Sample SampleOf(const Status& status);

  void Add(const Status& status);
  // Oldest first.
  const std::vector<Sample>& samples() const { return samples_; }

 private:
  std::vector<Sample> samples_;
  absl::Duration spacing_ = absl::Seconds(1);
};

}  // namespace autoscaler::status
