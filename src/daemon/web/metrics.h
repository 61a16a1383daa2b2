#pragma once

#include <memory>
#include <string>

#include "absl/time/time.h"
#include "model/event.h"
#include "status/status.h"

namespace autoscaler::daemon {

// Prometheus metrics, under Ray's names where Ray has them. Safe to use from several threads.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void Count(const Event& event);
  void CountConfigError();
  void CountDrainError();
  void ObserveLaunchCall(absl::Duration time, bool ok);
  void ObserveSetup(absl::Duration time, bool ok);
  void ObserveRound(absl::Duration round_time, absl::Duration planning_time);

  // The text format. Gauges are read from the status document, and so is the SessionName label.
  std::string Render(const status::Status& status) const;

 private:
  struct Tallies;

  const std::unique_ptr<Tallies> tallies_;
};

}  // namespace autoscaler::daemon
