#include "gcs/client.h"

#include "absl/strings/escaping.h"
#include "gcs/codec.h"
#include "gcs/connection.h"
#include "gcs/credentials.h"
#include "gcs/wire_names.h"
#include "model/status_macros.h"
#include "proto/ray/autoscaler.grpc.pb.h"
#include "proto/ray/gcs.grpc.pb.h"
#include "support/clock.h"

namespace autoscaler::gcs {
namespace {

using StateStub = wire::AutoscalerStateService::Stub;
using KeyValueStub = ::ray::rpc::InternalKVGcsService::Stub;

// Ray's status code for a call that a standby head does not serve.
constexpr int kGcsPassive = 38;

}  // namespace

absl::StatusOr<std::unique_ptr<Client>> Client::Create(std::string address) {
  ASSIGN_OR_RETURN(const auto credentials, ChannelCredentialsFromEnvironment());
  RETURN_IF_ERROR(TokenFromEnvironment().status());
  auto connection = std::make_unique<Connection>(address, credentials);
  return std::unique_ptr<Client>(new Client(std::move(address), std::move(connection)));
}

Client::Client(std::string address, std::unique_ptr<Connection> connection)
    : address_(std::move(address)), connection_(std::move(connection)) {}

Client::~Client() = default;

absl::Status Client::StandbyError() const {
  return absl::UnavailableError(
      absl::StrCat("Ray's GCS at ", address_, " is a standby, and another head leads the cluster"));
}

absl::Status Client::CheckIsLeader(absl::Time deadline) {
  const auto reply = connection_->Call(&rpc::NodeInfoGcsService::Stub::CheckAlive, {}, deadline);
  // A GCS that lacks the call has no standby. If the cause is another, the next call gives it.
  if (absl::IsFailedPrecondition(reply.status())) return absl::OkStatus();
  RETURN_IF_ERROR(reply.status());
  return reply->has_is_leader() && !reply->is_leader() ? StandbyError() : absl::OkStatus();
}

absl::StatusOr<std::string> Client::TokenInUse(absl::Time deadline) {
  return connection_->TokenInUse(deadline);
}

absl::StatusOr<Snapshot> Client::GetSnapshot(absl::Time deadline, size_t* reply_bytes) {
  // First, because a standby may be promoted between the two calls, while a leader only exits.
  RETURN_IF_ERROR(CheckIsLeader(deadline));
  absl::StatusOr<Snapshot> snapshot = Snapshot();
  const auto decode = [&](const std::string& state) {
    if (reply_bytes != nullptr) *reply_bytes = state.size();
    snapshot = DecodeSnapshot(state);
    return snapshot.status();
  };
  RETURN_IF_ERROR(connection_->CallForEach(
      "/ray.rpc.autoscaler.AutoscalerStateService/GetClusterResourceState",
      wire::GetClusterResourceStateRequest(),
      wire::GetClusterResourceStateReply::kClusterResourceStateFieldNumber, decode, deadline));
  return snapshot;
}

absl::StatusOr<DrainReply> Client::Drain(const DrainRequest& drain, absl::Time deadline) {
  wire::DrainNodeRequest question;
  question.set_node_id(drain.node_id);
  question.set_reason(drain.kind == DrainKind::kIfIdle ? wire::DRAIN_NODE_REASON_IDLE_TERMINATION
                                                       : wire::DRAIN_NODE_REASON_PREEMPTION);
  question.set_reason_message(absl::Utf8SafeCEscape(drain.message));
  if (drain.deadline)
    question.set_deadline_timestamp_ms(absl::ToUnixMillis(ToWall(*drain.deadline)));
  ASSIGN_OR_RETURN(const auto reply, connection_->Call(&StateStub::DrainNode, question, deadline));
  return DrainReply{.accepted = reply.is_accepted(), .refusal = reply.rejection_reason_message()};
}

absl::Status Client::RequestResources(const std::vector<Request>& floor, absl::Time deadline) {
  wire::RequestClusterResourceConstraintRequest question;
  *question.mutable_cluster_resource_constraint() = EncodeResourceConstraint(floor);
  return connection_->Call(&StateStub::RequestClusterResourceConstraint, question, deadline)
      .status();
}

absl::StatusOr<ReportStamp> Client::GetReportStamp(absl::Time deadline) {
  // The reply also has a whole snapshot, which is passed over.
  wire::AutoscalingState state;
  const auto parse = [&](const std::string& bytes) {
    return state.ParseFromString(bytes) ? absl::OkStatus()
                                        : absl::DataLossError("the last report is malformed");
  };
  RETURN_IF_ERROR(connection_->CallForEach(
      "/ray.rpc.autoscaler.AutoscalerStateService/GetClusterStatus",
      wire::GetClusterStatusRequest(), wire::GetClusterStatusReply::kAutoscalingStateFieldNumber,
      parse, deadline));
  return ReportStamp{.version = state.autoscaler_state_version(),
                     .last_seen_state = state.last_seen_cluster_resource_state_version()};
}

absl::Status Client::SendReport(const Report& report, int64_t version, absl::Time deadline) {
  wire::ReportAutoscalingStateRequest question;
  *question.mutable_autoscaling_state() = EncodeReport(report);
  question.mutable_autoscaling_state()->set_autoscaler_state_version(version);
  return connection_->Call(&StateStub::ReportAutoscalingState, question, deadline).status();
}

absl::Status Client::SendClusterConfig(const NodeGroups& config, absl::Time deadline) {
  wire::ReportClusterConfigRequest question;
  *question.mutable_cluster_config() = EncodeClusterConfig(config);
  const auto reply = connection_->Call(&StateStub::ReportClusterConfig, question, deadline);
  return absl::IsFailedPrecondition(reply.status()) ? absl::OkStatus() : reply.status();
}

absl::StatusOr<std::optional<std::string>> Client::Get(absl::string_view key, absl::Time deadline,
                                                       absl::string_view key_namespace) {
  ::ray::rpc::InternalKVGetRequest question;
  question.set_key(std::string(key));
  question.set_namespace_(std::string(key_namespace));
  ASSIGN_OR_RETURN(const auto reply,
                   connection_->Call(&KeyValueStub::InternalKVGet, question, deadline));
  if (reply.status().code() == kGcsPassive) return StandbyError();
  if (reply.status().code() != 0) return std::nullopt;
  return reply.value();
}

absl::Status Client::Put(absl::string_view key, absl::string_view value, absl::Time deadline,
                         absl::string_view key_namespace) {
  ::ray::rpc::InternalKVPutRequest question;
  question.set_key(std::string(key));
  question.set_value(std::string(value));
  question.set_overwrite(true);
  question.set_namespace_(std::string(key_namespace));
  ASSIGN_OR_RETURN(const auto reply,
                   connection_->Call(&KeyValueStub::InternalKVPut, question, deadline));
  if (reply.status().code() == 0) return absl::OkStatus();
  return absl::UnknownError(
      absl::StrCat("the GCS refused key ", key, ": ", reply.status().message()));
}

}  // namespace autoscaler::gcs
