#include "autoscaler/serve_plugin.h"

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <atomic>
#include <iostream>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "model/status_macros.h"
#include "plugin_sdk/wire.h"
#include "proto/plugin.grpc.pb.h"
#include "support/environment.h"
#include "support/json.h"

namespace autoscaler {
namespace plugin {
namespace {

// Slightly before the RPC's deadline, so that the reply can still reach the caller. It is on the
// system's clock, by which a plugin's author reads it.
absl::Time ProviderDeadline(const grpc::ServerContext& call) {
  const absl::Time deadline = absl::FromChrono(call.deadline());
  return deadline - std::min((deadline - absl::Now()) / 10, absl::Seconds(2));
}

template <typename Reply>
grpc::Status Answer(const absl::Status& outcome, Reply& reply) {
  if (absl::IsUnimplemented(outcome)) {
    return {grpc::StatusCode::UNIMPLEMENTED, std::string(outcome.message())};
  }
  if (!outcome.ok()) *reply.mutable_error() = Encode(outcome);
  return grpc::Status::OK;
}

template <typename Result, typename Reply>
grpc::Status Answer(const absl::StatusOr<Result>& result, Reply& reply) {
  if (result.ok()) reply = Encode(*result);
  return Answer(result.status(), reply);
}

class ProviderService final : public v1::Provider::Service {
 public:
  explicit ProviderService(ProviderFactory factory) : factory_(std::move(factory)) {}

  grpc::Status Handshake(grpc::ServerContext* /*call*/, const v1::HandshakeRequest* request,
                         v1::HandshakeReply* reply) override {
    reply->set_protocol_version(kProtocolVersion);
    if (request->protocol_version() != kProtocolVersion) return grpc::Status::OK;
    return Answer(Open(*request), *reply);
  }

  grpc::Status List(grpc::ServerContext* call, const v1::ListRequest* /*request*/,
                    v1::ListReply* reply) override {
    return Serve(*reply, [&] { return provider_->List(ProviderDeadline(*call)); });
  }

  grpc::Status Launch(grpc::ServerContext* call, const v1::LaunchRequest* request,
                      v1::LaunchReply* reply) override {
    return Serve(*reply, [&]() -> absl::StatusOr<LaunchResult> {
      ASSIGN_OR_RETURN(const LaunchRequest decoded, Decode(*request));
      return provider_->Launch(decoded, ProviderDeadline(*call));
    });
  }

  grpc::Status Terminate(grpc::ServerContext* call, const v1::TerminateRequest* request,
                         v1::Outcome* reply) override {
    const auto& ids = request->instance_ids();
    return Serve(*reply, [&] {
      return provider_->Terminate({ids.begin(), ids.end()}, ProviderDeadline(*call));
    });
  }

  grpc::Status DescribeType(grpc::ServerContext* call, const v1::DescribeTypeRequest* request,
                            v1::DescribeTypeReply* reply) override {
    return Serve(*reply, [&]() -> absl::StatusOr<TypeFacts> {
      ASSIGN_OR_RETURN(const NodeType type, Decode(request->node_type()));
      return provider_->DescribeType(type, ProviderDeadline(*call));
    });
  }

  grpc::Status Prepare(grpc::ServerContext* call, const v1::PrepareRequest* request,
                       v1::PrepareReply* reply) override {
    return Serve(*reply, [&]() -> absl::StatusOr<Preparation> {
      ASSIGN_OR_RETURN(const Value config, ParseJson(request->config_json()));
      return provider_->Prepare(config, request->dry_run(), ProviderDeadline(*call));
    });
  }

  grpc::Status SetTags(grpc::ServerContext* call, const v1::SetTagsRequest* request,
                       v1::Outcome* reply) override {
    const Tags tags(request->tags().begin(), request->tags().end());
    return Serve(*reply, [&] {
      return provider_->SetTags(request->instance_id(), tags, ProviderDeadline(*call));
    });
  }

  grpc::Status StopRay(grpc::ServerContext* call, const v1::StopRayRequest* request,
                       v1::Outcome* reply) override {
    return Serve(*reply, [&] {
      return provider_->StopRay(request->instance_id(), ProviderDeadline(*call));
    });
  }

 private:
  absl::StatusOr<ProviderInfo> Open(const v1::HandshakeRequest& request) {
    if (greeted_.exchange(true)) return absl::FailedPreconditionError("a second handshake");
    ProviderContext context{
        .cluster_name = request.cluster_name(),
        .state_dir = request.state_dir(),
        .log = [](absl::string_view line) { std::cerr << absl::StrCat(line, "\n"); }};
    ASSIGN_OR_RETURN(context.config, ParseJson(request.config_json()));
    ASSIGN_OR_RETURN(provider_, factory_(context));
    open_ = true;
    return provider_->Describe();
  }

  template <typename Reply, typename Work>
  grpc::Status Serve(Reply& reply, const Work& work) {
    if (!open_) return {grpc::StatusCode::FAILED_PRECONDITION, "the handshake comes first"};
    return Answer(work(), reply);
  }

  const ProviderFactory factory_;
  std::atomic<bool> greeted_ = false;
  // True once `provider_` is set.
  std::atomic<bool> open_ = false;
  std::unique_ptr<Provider> provider_;
};

}  // namespace
}  // namespace plugin

int ServePlugin(const ProviderFactory& factory) {
  const std::string socket = EnvVariable(plugin::kSocketVariable);
  if (socket.empty()) {
    std::cerr << "This is a provider plugin for autoscaler. Name it in a cluster file:\n"
                 "  provider: {type: plugin, command: [PATH]}\n";
    return 2;
  }
  plugin::ProviderService service(factory);
  grpc::ServerBuilder builder;
  builder.AddListeningPort(absl::StrCat("unix:", socket), grpc::InsecureServerCredentials());
  builder.SetMaxReceiveMessageSize(plugin::kMaxMessageBytes);
  builder.RegisterService(&service);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) {
    std::cerr << "cannot listen on " << socket << "\n";
    return 1;
  }
  server->Wait();
  return 0;
}

}  // namespace autoscaler
