#include "daemon/standing_request.h"

#include <spdlog/spdlog.h>

#include <set>
#include <string>
#include <utility>

#include "store/request_file.h"
#include "support/json.h"

namespace autoscaler::daemon {

void StandingRequest::Update(absl::StatusOr<OperatorRequest> read, absl::Time now) {
  if (std::exchange(error_, read.status()) != read.status() && !read.ok()) {
    spdlog::warn("Keeping the operator's last request: {}", std::string(error_.message()));
  }
  OperatorRequest latest = std::move(read).value_or(request_);
  if (!latest.IsInForce(now)) {
    if (!request_.bundles.empty()) {
      spdlog::info("The operator's request {}",
                   latest.bundles.empty() ? "was withdrawn" : "has expired");
    }
    latest = {};
  } else if (const Value value = store::RequestToValue(latest);
             value != store::RequestToValue(request_)) {
    spdlog::info("The operator requests {}", ToJson(value));
  }
  request_ = std::move(latest);
}

void StandingRequest::AddTo(Snapshot& snapshot, const reconciler::State& state) {
  // A backoff stays on record until the type has worked, so this does not change between its tries.
  std::set<std::string> failing_types;
  for (const auto& [name, back_off] : state.back_offs) failing_types.insert(name);
  covered_ = AddOperatorRequest(request_.bundles, state.policy, failing_types, snapshot);
}

}  // namespace autoscaler::daemon
