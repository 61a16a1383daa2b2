#pragma once

#include <utility>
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

  History() = default;
  // Goes on from the samples of an earlier daemon.
  explicit History(std::vector<Sample> samples) : samples_(std::move(samples)) {}

  static Sample SampleOf(const Status& status);

  void Add(const Status& status);
  // Oldest first.
  const std::vector<Sample>& samples() const { return samples_; }

 private:
  std::vector<Sample> samples_;
};

}  // namespace autoscaler::status
