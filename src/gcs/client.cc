#include "gcs/client.h"

#include <grpcpp/create_channel.h>

#include <mutex>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "gcs/codec.h"
#include "gcs/credentials.h"
#include "gcs/wire_names.h"
#include "model/status_macros.h"
#include "proto/ray/autoscaler.grpc.pb.h"
#include "proto/ray/gcs.grpc.pb.h"

namespace autoscaler::gcs {
namespace {

using StateStub = wire::AutoscalerStateService::Stub;
using KeyValueStub = ::ray::rpc::InternalKVGcsService::Stub;
using NodeInfoStub = ::ray::rpc::NodeInfoGcsService::Stub;

absl::Status Explain(const grpc::Status& status, absl::string_view address) {
  const std::string gcs = absl::StrCat("Ray's GCS at ", address);
  switch (status.error_code()) {
    case grpc::StatusCode::OK:
      return absl::OkStatus();
    case grpc::StatusCode::UNIMPLEMENTED:
      return absl::FailedPreconditionError(
          absl::StrCat(gcs, " has no autoscaler service: this Ray is too old; use 2.39 or later"));
    case grpc::StatusCode::UNAUTHENTICATED:
      if (absl::StrContains(status.error_message(), "WrongClusterID")) {
        return absl::UnavailableError(absl::StrCat(gcs, " has restarted"));
      }
      return absl::FailedPreconditionError(absl::StrCat(
          gcs, " wants a valid token: set RAY_AUTH_MODE=token and RAY_AUTH_TOKEN as for Ray"));
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      return absl::DeadlineExceededError(absl::StrCat(gcs, " did not answer in time"));
    case grpc::StatusCode::UNAVAILABLE:
      return absl::UnavailableError(absl::StrCat(
          "cannot reach ", gcs, ": is the head running, and is RAY_USE_TLS set as it is there?"));
    default:
      return absl::UnknownError(absl::StrCat(gcs, " failed: ", status.error_message()));
  }
}

}  // namespace

// Adds the deadline, the token and the cluster id to every call.
class Client::Connection {
 public:
  Connection(std::string address, const std::shared_ptr<grpc::ChannelCredentials>& credentials)
      : address_(std::move(address)), credentials_(credentials), peer_{.channel = OpenChannel()} {}

  template <typename Stub, typename Question, typename Answer>
  absl::StatusOr<Answer> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Question&,
                                                           Answer*),
                              const Question& question, absl::Time deadline) {
    Peer peer = CurrentPeer();
    const absl::Status identified = Identify(peer, deadline);
    absl::StatusOr<Answer> answer =
        identified.ok() ? Send(method, question, peer, deadline) : identified;
    // After any error the GCS may have restarted, so drop the cluster id and the channel. A failed
    // channel would take seconds to reconnect, because blocking calls do not drive that.
    const std::scoped_lock lock(mutex_);
    peer_ = answer.ok() ? std::move(peer) : Peer{.channel = OpenChannel()};
    return answer;
  }

 private:
  struct Peer {
    std::shared_ptr<grpc::Channel> channel;
    std::string cluster_id;
  };

  std::shared_ptr<grpc::Channel> OpenChannel() const {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    return grpc::CreateCustomChannel(address_, credentials_, arguments);
  }

  Peer CurrentPeer() {
    const std::scoped_lock lock(mutex_);
    return peer_;
  }

  absl::Status Identify(Peer& peer, absl::Time deadline) {
    if (!peer.cluster_id.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto reply, Send(&NodeInfoStub::GetClusterId, {}, peer, deadline));
    peer.cluster_id = absl::BytesToHexString(reply.cluster_id());
    return absl::OkStatus();
  }

  template <typename Stub, typename Question, typename Answer>
  absl::StatusOr<Answer> Send(grpc::Status (Stub::*method)(grpc::ClientContext*, const Question&,
                                                           Answer*),
                              const Question& question, const Peer& peer, absl::Time deadline) {
    grpc::ClientContext context;
    context.set_deadline(absl::ToChronoTime(deadline));
    // Read each time, since a token in a file may be rotated.
    ASSIGN_OR_RETURN(const std::string token, TokenFromEnvironment());
    if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
    if (!peer.cluster_id.empty()) context.AddMetadata("ray_cluster_id", peer.cluster_id);
    Answer answer;
    Stub stub(peer.channel);
    RETURN_IF_ERROR(Explain((stub.*method)(&context, question, &answer), address_));
    return answer;
  }

  const std::string address_;
  const std::shared_ptr<grpc::ChannelCredentials> credentials_;
  std::mutex mutex_;
  Peer peer_;
};

absl::StatusOr<std::unique_ptr<Client>> Client::Create(std::string address) {
  ASSIGN_OR_RETURN(const auto credentials, ChannelCredentialsFromEnvironment());
  RETURN_IF_ERROR(TokenFromEnvironment().status());
  auto connection = std::make_unique<Connection>(address, credentials);
  return std::unique_ptr<Client>(new Client(std::move(address), std::move(connection)));
}

Client::Client(std::string address, std::unique_ptr<Connection> connection)
    : address_(std::move(address)), connection_(std::move(connection)) {}

Client::~Client() = default;

absl::StatusOr<Snapshot> Client::GetSnapshot(absl::Time deadline, size_t* reply_bytes) {
  ASSIGN_OR_RETURN(const auto reply,
                   connection_->Call(&StateStub::GetClusterResourceState, {}, deadline));
  if (reply_bytes != nullptr) *reply_bytes = reply.ByteSizeLong();
  return DecodeSnapshot(reply.cluster_resource_state());
}

absl::StatusOr<DrainReply> Client::Drain(const DrainRequest& drain, absl::Time deadline) {
  wire::DrainNodeRequest question;
  question.set_node_id(drain.node_id);
  question.set_reason(drain.kind == DrainKind::kIfIdle ? wire::DRAIN_NODE_REASON_IDLE_TERMINATION
                                                       : wire::DRAIN_NODE_REASON_PREEMPTION);
  question.set_reason_message(absl::Utf8SafeCEscape(drain.message));
  if (drain.deadline) question.set_deadline_timestamp_ms(absl::ToUnixMillis(*drain.deadline));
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
  ASSIGN_OR_RETURN(const auto reply, connection_->Call(&StateStub::GetClusterStatus, {}, deadline));
  const wire::AutoscalingState& state = reply.autoscaling_state();
  return ReportStamp{.version = state.autoscaler_state_version(),
                     .last_seen_state = state.last_seen_cluster_resource_state_version()};
}

absl::Status Client::SendReport(const Report& report, int64_t version, absl::Time deadline) {
  wire::ReportAutoscalingStateRequest question;
  *question.mutable_autoscaling_state() = EncodeReport(report);
  question.mutable_autoscaling_state()->set_autoscaler_state_version(version);
  return connection_->Call(&StateStub::ReportAutoscalingState, question, deadline).status();
}

absl::StatusOr<std::optional<std::string>> Client::Get(absl::string_view key, absl::Time deadline,
                                                       absl::string_view key_namespace) {
  ::ray::rpc::InternalKVGetRequest question;
  question.set_key(std::string(key));
  question.set_namespace_(std::string(key_namespace));
  ASSIGN_OR_RETURN(const auto reply,
                   connection_->Call(&KeyValueStub::InternalKVGet, question, deadline));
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
