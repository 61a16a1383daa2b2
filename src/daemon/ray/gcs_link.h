#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/ray/driver_lines.h"
#include "daemon/ray/other_autoscaler.h"
#include "gcs/client.h"
#include "gcs/departures.h"
#include "gcs/raylets.h"
#include "loop/environment.h"
#include "status/status.h"

namespace autoscaler::daemon {

// What Ray's own tools are told.
struct StatusReport {
  gcs::Report autoscaling_state;
  // Null until the first status is published.
  std::shared_ptr<const status::Status> status;
  std::string metrics_address;
  std::vector<DriverLine> driver_lines;
  NodeGroups cluster_config;
};

// The regular traffic with one GCS.
class GcsLink final : public loop::Gcs {
 public:
  using MakeReport = std::function<StatusReport(const reconciler::State&, absl::Time)>;

  GcsLink(std::unique_ptr<gcs::Client> client, MakeReport make_report)
      : client_(std::move(client)), make_report_(std::move(make_report)) {}

  const std::string& address() const { return client_->address(); }
  absl::StatusOr<std::string> TokenInUse(absl::Time deadline) {
    return client_->TokenInUse(deadline);
  }

  void PrepareReport(const reconciler::State& state, absl::Time now) override;
  // If a report has been prepared, it first looks for another autoscaler and, if there is none,
  // publishes the report.
  Reply TakeSnapshot() override;
  absl::StatusOr<DrainReply> Drain(const DrainRequest& request, absl::Time deadline) override {
    return client_->Drain(request, deadline);
  }
  absl::StatusOr<Survey> TakeSurvey(const std::vector<std::string>& node_ids,
                                    absl::Time deadline) override {
    return raylets_.TakeSurvey(node_ids, deadline);
  }
  absl::Status RestartActor(const std::string& node_id, const std::string& actor_id,
                            absl::Time deadline) override {
    return raylets_.RestartActor(node_id, actor_id, deadline);
  }
  absl::StatusOr<UncordonedView> Cordon(const std::string& node_id, std::optional<Amount> reserved,
                                        absl::Time deadline) override {
    return raylets_.Cordon(node_id, reserved, deadline);
  }
  absl::Status Uncordon(const std::string& node_id, absl::Time deadline) override {
    return raylets_.Uncordon(node_id, deadline);
  }
  absl::StatusOr<std::set<std::string>> LoadCordons(absl::Time deadline) override {
    return raylets_.LoadCordons(deadline);
  }
  absl::Status SaveCordons(const std::set<std::string>& node_ids, absl::Time deadline) override {
    return raylets_.SaveCordons(node_ids, deadline);
  }

 private:
  absl::Status Exchange(const StatusReport& report, absl::Time deadline);
  absl::Status Publish(const StatusReport& report, int64_t version, absl::Time deadline);
  absl::Status PublishKeys(const StatusReport& report, absl::Time deadline);
  absl::Status SendToDrivers(const std::vector<DriverLine>& lines, absl::Time deadline);
  absl::Status SwitchClientsToV2(absl::Time deadline);

  const std::unique_ptr<gcs::Client> client_;
  gcs::Raylets raylets_{*client_};
  gcs::Departures departures_{*client_};
  const MakeReport make_report_;
  std::optional<StatusReport> next_report_;
  bool read_only_ = false;
  OtherAutoscalerWatch other_autoscaler_;
  absl::Status exchange_error_;
  std::string published_error_;
  // A large status is made less often than it is sent.
  std::weak_ptr<const status::Status> v1_status_of_;
  std::string v1_status_;
  // What this session of Ray has been sent.
  std::string session_name_;
  std::optional<NodeGroups> published_config_;
  bool publishing_fails_ = false;
};

}  // namespace autoscaler::daemon
