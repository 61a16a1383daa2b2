#include "daemon/ray/other_autoscaler.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "daemon/ray/v1_protocol.h"
#include "support/clock.h"
#include "support/json.h"

namespace autoscaler::daemon {
namespace {

constexpr absl::Duration kLongestSilence = absl::Seconds(12);

// When Ray's v1 autoscaler wrote this status. The monitor of a cluster that has no autoscaling
// config only watches, and makes up a type "node_<id>" for each node.
std::optional<absl::Time> V1ReportTime(const std::string& text) {
  if (IsOurV1Status(text)) return std::nullopt;
  const Value status = ParseJson(text).value_or(Value());
  const bool scales = std::ranges::any_of(
      status["autoscaler_report"]["active_nodes"].AsMap(),
      [](const auto& entry) { return !absl::StartsWith(entry.first, "node_"); });
  if (!scales) return std::nullopt;
  return FromWall(absl::UnixEpoch() + absl::Seconds(status["time"].AsDouble()));
}

}  // namespace

void OtherAutoscalerWatch::Observe(const gcs::ReportStamp& stamp,
                                   const std::optional<std::string>& v1_status, absl::Time now) {
  std::optional<absl::Time> sign = v1_status ? V1ReportTime(*v1_status) : std::nullopt;
  if (stamp.last_seen_state != 0 && stamp.last_seen_state != last_foreign_stamp_) {
    last_foreign_stamp_ = stamp.last_seen_state;
    sign = now;
  }
  if (!sign || *sign <= last_sign_at_) return;
  is_confirmed_ = *sign - last_sign_at_ < kLongestSilence;
  last_sign_at_ = *sign;
}

std::string OtherAutoscalerWatch::Describe(absl::Time now) const {
  if (now - last_sign_at_ >= kLongestSilence) return "";
  return is_confirmed_ ? "another autoscaler is running on this cluster; stop Ray's monitor, as "
                         "`autoscaler up` does, or start the head with --no-monitor"
                       : "another autoscaler has reported here; waiting to see that it has stopped";
}

}  // namespace autoscaler::daemon
