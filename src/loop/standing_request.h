#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "loop/environment.h"
#include "model/operator_request.h"
#include "reconciler/state.h"

namespace autoscaler::loop {

// The resources asked for with `autoscaler request`, as the daemon last read them.
class StandingRequest {
 public:
  // After an error the last good request stays, with its expiry.
  void Update(absl::StatusOr<OperatorRequest> read, const reconciler::State& state, absl::Time now,
              Observer& observer);
  // See AddOperatorRequest.
  void AddTo(Snapshot& snapshot, const reconciler::State& state);

  // Has no bundles if no request is in force.
  const OperatorRequest& request() const { return request_; }
  // The bundles left out of the last snapshot because this request and `request_resources` overlap.
  const std::vector<Request>& covered() const { return covered_; }

 private:
  OperatorRequest request_;
  std::vector<Request> covered_;
  absl::Status error_;
};

}  // namespace autoscaler::loop
