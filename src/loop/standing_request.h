#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "loop/environment.h"
#include "model/operator_request.h"
#include "reconciler/state.h"

namespace autoscaler::loop {

// The operator's request, as the daemon last read it.
class StandingRequest {
 public:
  // After an error the last good request stays, with its expiry.
  void Update(absl::StatusOr<OperatorRequest> read, absl::Time now, Observer& observer);
  // See AddOperatorRequest.
  void AddTo(Snapshot& snapshot, const reconciler::State& state);

  // Without bundles if there is none in force.
  const OperatorRequest& request() const { return request_; }
  // The bundles of either request that the last snapshot lacks, because the other has room for
  // them.
  const std::vector<Request>& covered() const { return covered_; }

 private:
  OperatorRequest request_;
  std::vector<Request> covered_;
  absl::Status error_;
};

}  // namespace autoscaler::loop
