#pragma once

#include <map>
#include <optional>
#include <string>

#include "consolidation/market.h"
#include "reconciler/state.h"
#include "status/status.h"

namespace autoscaler::daemon {

// Works out the ideal price, and which nodes account for the rest. That takes a plan for all the
// running work, so on a large cluster it is done less often than the status is made.
class WasteMeter {
 public:
  // Sets the ideal price, and the fields of each node's work that name and judge it.
  void AddTo(const reconciler::State& state, status::Status& status);

 private:
  struct Reading {
    std::string kept_by;
    std::optional<double> wasted_per_hour;
  };

  void Measure(const reconciler::State& state);

  consolidation::Market market_;
  std::optional<double> ideal_;
  // By instance id, of the busy nodes.
  std::map<std::string, Reading> readings_;
  absl::Time measured_at_ = absl::InfinitePast();
  absl::Duration pause_;
};

}  // namespace autoscaler::daemon
