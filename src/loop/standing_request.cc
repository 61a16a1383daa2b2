#include "loop/standing_request.h"

#include <set>
#include <utility>

#include "absl/strings/str_cat.h"

namespace autoscaler::loop {

namespace {

std::string DescribeRequest(const OperatorRequest& request) {
  std::string text;
  for (const Request& entry : request.bundles) {
    absl::StrAppend(&text, text.empty() ? "" : " + ", entry.count, " x ", entry.shape.ToString());
  }
  if (!request.expires_at) return text;
  return text +
         absl::FormatTime(" until %F %H:%M:%S UTC", *request.expires_at, absl::UTCTimeZone());
}

}  // namespace

void StandingRequest::Update(absl::StatusOr<OperatorRequest> read, absl::Time now,
                             Observer& observer) {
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
  } else if (const std::string text = DescribeRequest(latest); text != DescribeRequest(request_)) {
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
