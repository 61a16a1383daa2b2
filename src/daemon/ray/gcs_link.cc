#include "daemon/ray/gcs_link.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "daemon/ray/v1_protocol.h"
#include "model/status_macros.h"
#include "status/status_text.h"
#include "support/clock.h"

namespace autoscaler::daemon {
namespace {

constexpr absl::Duration kPollTimeout = absl::Seconds(10);
constexpr absl::Duration kDetailsTimeout = absl::Seconds(1);

}  // namespace

void GcsLink::PrepareReport(const reconciler::State& state, absl::Time now) {
  read_only_ = state.settings.observe_only;
  next_report_ = make_report_(state, now);
}

GcsLink::Reply GcsLink::TakeSnapshot() {
  if (const auto report = std::exchange(next_report_, std::nullopt))
    exchange_error_ = Exchange(*report, SteadyNow() + kPollTimeout);
  const absl::Time asked_at = SteadyNow();
  if (!exchange_error_.ok()) return {{asked_at, exchange_error_}};
  size_t bytes = 0;
  absl::StatusOr<Snapshot> snapshot = client_->GetSnapshot(asked_at + kPollTimeout, &bytes);
  if (snapshot.ok()) {
    departures_.AddTo(*snapshot, SteadyNow() + kDetailsTimeout);
    if (snapshot->session_name != session_name_) published_config_.reset();
    session_name_ = snapshot->session_name;
  }
  return {{asked_at, std::move(snapshot), other_autoscaler_.Describe(asked_at)}, bytes};
}

absl::Status GcsLink::Exchange(const StatusReport& report, absl::Time deadline) {
  ASSIGN_OR_RETURN(const gcs::ReportStamp stamp, client_->GetReportStamp(deadline));
  if (read_only_) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto v1_status, client_->Get(kV1StatusKey, deadline));
  other_autoscaler_.Observe(stamp, v1_status, SteadyNow());
  if (!other_autoscaler_.Describe(SteadyNow()).empty()) return absl::OkStatus();
  // Scaling goes on even if Ray's tools cannot be told of it.
  const absl::Status published = Publish(report, stamp.version, deadline);
  if (!published.ok() && !publishing_fails_)
    spdlog::warn("Cannot report to Ray: {}", std::string(published.message()));
  publishing_fails_ = !published.ok();
  return absl::OkStatus();
}

absl::Status GcsLink::Publish(const StatusReport& report, int64_t version, absl::Time deadline) {
  RETURN_IF_ERROR(SwitchClientsToV2(deadline));
  // Reusing the version that the GCS holds works after either side restarts. It also lets the
  // reports of Ray's autoscaler through, which is how we notice it.
  RETURN_IF_ERROR(client_->SendReport(report.autoscaling_state, version, deadline));
  RETURN_IF_ERROR(PublishKeys(report, deadline));
  if (published_config_ != report.cluster_config) {
    RETURN_IF_ERROR(client_->SendClusterConfig(report.cluster_config, deadline));
    published_config_ = report.cluster_config;
  }
  return SendToDrivers(report.driver_lines, deadline);
}

absl::Status GcsLink::PublishKeys(const StatusReport& report, absl::Time deadline) {
  if (!report.status) return absl::OkStatus();
  const status::Status& status = *report.status;
  if (v1_status_of_.lock() != report.status) {
    v1_status_ = AsV1Status(status);
    v1_status_of_ = report.status;
  }
  RETURN_IF_ERROR(client_->Put(kV1StatusKey, v1_status_, deadline));
  RETURN_IF_ERROR(client_->Put("__autoscaling_status_legacy",
                               status::StatusText(status, SteadyNow()), deadline));
  // Drivers print this key if it exists at all, so it is not written until there is an error.
  if (const std::string& error = status.config_error; error != published_error_) {
    RETURN_IF_ERROR(client_->Put("__autoscaling_error", error, deadline));
    published_error_ = error;
  }
  if (report.metrics_address.empty()) return absl::OkStatus();
  return client_->Put("AutoscalerMetricsAddress", report.metrics_address, deadline);
}

absl::Status GcsLink::SendToDrivers(const std::vector<DriverLine>& lines, absl::Time deadline) {
  if (lines.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto session_dir, client_->Get("session_dir", deadline, "session"));
  // Away from the head, the lines reach only our own log.
  if (session_dir) WriteRayEvents(*session_dir, lines).IgnoreError();
  return absl::OkStatus();
}

// `ray status` and `request_resources` choose their protocol by a key.
absl::Status GcsLink::SwitchClientsToV2(absl::Time deadline) {
  constexpr char kKey[] = "__autoscaler_v2_enabled";
  constexpr char kNamespace[] = "__autoscaler";
  ASSIGN_OR_RETURN(const auto enabled, client_->Get(kKey, deadline, kNamespace));
  if (enabled == "1") return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto floor, client_->Get("autoscaler_resource_request", deadline));
  if (floor) RETURN_IF_ERROR(client_->RequestResources(ParseV1Constraint(*floor), deadline));
  return client_->Put(kKey, "1", deadline, kNamespace);
}

}  // namespace autoscaler::daemon
