#include "loop/standing_request.h"

#include <set>
#include <utility>

#include "absl/strings/str_cat.h"

namespace autoscaler::loop {

namespace {

std::string DescribeRequest(const OperatorRequest& request, const reconciler::State& state) {
  std::string text;
  for (const Request& entry : request.bundles) {
    absl::StrAppend(&text, text.empty() ? "" : " + ", entry.count, " x ", entry.shape.ToString());
  }
  return request.expires_at ? text + " until " + state.WallTime(*request.expires_at) : text;
}

}  // namespace

void StandingRequest::Update(absl::StatusOr<OperatorRequest> read, const reconciler::State& state,
                             absl::Time now, Observer& observer) {
  if (std::exchange(error_, read.status()) != read.status() && !read.ok()) {
    observer.OnWarning(absl::StrCat("Keeping the operator's last request: ", error_.message()));
  }
  OperatorRequest latest = std::move(read).value_or(request_);
  if (!latest.IsInForce(now)) {
    if (!request_.bundles.empty()) {
      observer.OnInfo(absl::StrCat("The operator's request ",
                                   latest.bundles.empty() ? "was withdrawn" : "has expired"));
    }
    latest = {};
  } else if (const std::string text = DescribeRequest(latest, state);
             text != DescribeRequest(request_, state)) {
    observer.OnInfo("The operator requests " + text);
  }
  request_ = std::move(latest);
}

void StandingRequest::AddTo(Snapshot& snapshot, const reconciler::State& state) {
  // Expired backoffs count too, so that the set does not change with each retry of an offering.
  std::set<OfferingKey> failing;
  for (const auto& [offering, backoff] : state.backoffs) failing.insert(offering);
  covered_ = AddOperatorRequest(request_.bundles, state.policy, failing, snapshot);
}

}  // namespace autoscaler::loop
