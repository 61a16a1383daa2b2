#include "gcs/connection.h"

#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "gcs/credentials.h"
#include "gcs/wire_names.h"
#include "proto/ray/gcs.grpc.pb.h"
#include "support/clock.h"

namespace autoscaler::gcs {
namespace {

// The GCS refuses a stale cluster id with the same code.
bool AsksForToken(const grpc::Status& status) {
  return status.error_code() == grpc::StatusCode::UNAUTHENTICATED &&
         !absl::StrContains(status.error_message(), "WrongClusterID");
}

}  // namespace

Connection::Connection(std::string address, std::shared_ptr<grpc::ChannelCredentials> credentials)
    : address_(std::move(address)),
      credentials_(std::move(credentials)),
      gcs_{.channel = OpenChannel(address_)} {}

Process Connection::Reach(absl::string_view kind, const std::string& host, int port,
                          std::string id) const {
  const std::string address =
      absl::StrCat(absl::StrContains(host, ':') ? "[" + host + "]" : host, ":", port);
  return {absl::StrCat("the ", kind, " at ", address), OpenChannel(address), std::move(id)};
}

std::shared_ptr<grpc::Channel> Connection::OpenChannel(const std::string& address) const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel(address, credentials_, arguments);
}

absl::Status Connection::CallGcs(
    absl::Time deadline,
    absl::FunctionRef<grpc::Status(const std::shared_ptr<grpc::Channel>&, grpc::ClientContext&)>
        call) {
  Gcs gcs = Current();
  absl::Status status = Identify(gcs, deadline);
  if (status.ok()) {
    status = Send(gcs, deadline,
                  [&](grpc::ClientContext& context) { return call(gcs.channel, context); });
  }
  Remember(std::move(gcs), status);
  return status;
}

absl::Status Connection::CallForEach(const std::string& method,
                                     const google::protobuf::MessageLite& question, int number,
                                     absl::FunctionRef<absl::Status(const std::string&)> visit,
                                     absl::Time deadline) {
  using Format = google::protobuf::internal::WireFormatLite;
  grpc::ByteBuffer answer;
  RETURN_IF_ERROR(CallGcs(deadline, [&](const auto& channel, grpc::ClientContext& context) {
    grpc::CompletionQueue queue;
    grpc::TemplatedGenericStub<google::protobuf::MessageLite, grpc::ByteBuffer> stub(channel);
    const auto call = stub.PrepareUnaryCall(&context, method, question, &queue);
    grpc::Status status;
    call->StartCall();
    call->Finish(&answer, &status, &status);
    void* tag = nullptr;
    bool is_ok = false;
    queue.Next(&tag, &is_ok);
    return status;
  }));
  const absl::Status malformed =
      absl::DataLossError(absl::StrCat("Ray's GCS at ", address_, " gave a malformed reply"));
  if (!answer.Valid()) return malformed;
  grpc::ProtoBufferReader reader(&answer);
  google::protobuf::io::CodedInputStream input(&reader);
  std::string entry;
  while (const uint32_t tag = input.ReadTag()) {
    const bool is_entry = tag == Format::MakeTag(number, Format::WIRETYPE_LENGTH_DELIMITED);
    if (!(is_entry ? Format::ReadBytes(&input, &entry) : Format::SkipField(&input, tag)))
      return malformed;
    if (is_entry) RETURN_IF_ERROR(visit(entry));
  }
  return input.ConsumedEntireMessage() ? absl::OkStatus() : malformed;
}

Connection::Gcs Connection::Current() {
  const std::scoped_lock lock(mutex_);
  return gcs_;
}

// After any error the GCS may have restarted, so drop the cluster id and the channel. A failed
// channel would take seconds to reconnect, because blocking calls do not drive that. Raylets
// go on wanting the token while the GCS is away.
void Connection::Remember(Gcs gcs, const absl::Status& outcome) {
  const std::scoped_lock lock(mutex_);
  gcs_ = outcome.ok() ? std::move(gcs)
                      : Gcs{.channel = OpenChannel(address_),
                            .has_asked_for_token = gcs_.has_asked_for_token};
}

absl::Status Connection::Identify(Gcs& gcs, absl::Time deadline) const {
  if (!gcs.cluster_id.empty()) return absl::OkStatus();
  // This may be a new GCS, and one without auth may refuse a call that has a token.
  gcs.has_asked_for_token = false;
  rpc::GetClusterIdReply reply;
  RETURN_IF_ERROR(Send(gcs, deadline, [&](grpc::ClientContext& context) {
    return rpc::NodeInfoGcsService::Stub(gcs.channel).GetClusterId(&context, {}, &reply);
  }));
  gcs.cluster_id = absl::BytesToHexString(reply.cluster_id());
  return absl::OkStatus();
}

// A call that was refused for want of a token has done nothing, so it is safe to make it again.
absl::Status Connection::Send(Gcs& gcs, absl::Time deadline,
                              absl::FunctionRef<grpc::Status(grpc::ClientContext&)> call) const {
  while (true) {
    grpc::ClientContext context;
    RETURN_IF_ERROR(Prepare(gcs, deadline, context));
    const grpc::Status status = call(context);
    if (!AsksForToken(status) || gcs.has_asked_for_token) return Explain(status);
    gcs.has_asked_for_token = true;
  }
}

absl::StatusOr<std::string> Connection::TokenInUse(absl::Time deadline) {
  // Ray 2.39 refuses a GetClusterId that carries a cluster id.
  Gcs gcs = Current();
  gcs.cluster_id.clear();
  const absl::Status reached = Identify(gcs, deadline);
  Remember(std::move(gcs), reached);
  ASSIGN_OR_RETURN(std::string token, TokenFromEnvironment(Current().has_asked_for_token));
  if (token.empty()) RETURN_IF_ERROR(reached);
  return token;
}

absl::Status Connection::Prepare(const Gcs& gcs, absl::Time deadline,
                                 grpc::ClientContext& context) {
  context.set_deadline(ToGrpcDeadline(deadline));
  // Read each time, since a token in a file may be rotated.
  ASSIGN_OR_RETURN(const std::string token, TokenFromEnvironment(gcs.has_asked_for_token));
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
  if (!gcs.cluster_id.empty()) context.AddMetadata("ray_cluster_id", gcs.cluster_id);
  return absl::OkStatus();
}

absl::Status Connection::Explain(const grpc::Status& status) const {
  const std::string gcs = absl::StrCat("Ray's GCS at ", address_);
  switch (status.error_code()) {
    case grpc::StatusCode::OK:
      return absl::OkStatus();
    case grpc::StatusCode::UNIMPLEMENTED:
      return absl::FailedPreconditionError(
          absl::StrCat(gcs, " has no autoscaler service: this Ray is too old; use 2.39 or later"));
    case grpc::StatusCode::UNAUTHENTICATED:
      if (!AsksForToken(status)) return absl::UnavailableError(absl::StrCat(gcs, " has restarted"));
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

absl::Status Connection::Explain(const grpc::Status& status, const Process& process) {
  switch (status.error_code()) {
    case grpc::StatusCode::OK:
      return absl::OkStatus();
    case grpc::StatusCode::UNIMPLEMENTED:
      return absl::UnimplementedError(absl::StrCat("this Ray lacks the call to ", process.name));
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      return absl::DeadlineExceededError(absl::StrCat(process.name, " did not answer in time"));
    case grpc::StatusCode::UNAVAILABLE:
      return absl::UnavailableError(absl::StrCat("cannot reach ", process.name));
    default:
      return absl::UnknownError(absl::StrCat(process.name, " failed: ", status.error_message()));
  }
}

}  // namespace autoscaler::gcs
