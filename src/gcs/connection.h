#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/security/credentials.h>

#include <memory>
#include <mutex>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "gcs/wire_names.h"
#include "model/status_macros.h"

namespace autoscaler::gcs {

template <typename Stub, typename Question, typename Answer>
using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Question&, Answer*);

// A raylet or a worker process.
struct Process {
  // "the raylet at 10.0.0.7:4321"
  std::string name;
  std::shared_ptr<grpc::Channel> channel;
  // The raylet's node id, or the worker's id.
  std::string id;
};

// Adds the deadline, the token and the cluster id to every call. Thread-safe.
class Connection {
 public:
  Connection(std::string address, std::shared_ptr<grpc::ChannelCredentials> credentials);

  // Does not connect yet. `kind` is "raylet" or "worker".
  Process Reach(absl::string_view kind, const std::string& host, int port, std::string id) const;

  // Calls the GCS.
  template <typename Stub, typename Question, typename Answer>
  absl::StatusOr<Answer> Call(Method<Stub, Question, Answer> method, const Question& question,
                              absl::Time deadline) {
    Answer answer;
    RETURN_IF_ERROR(CallGcs(deadline, [&](const auto& channel, grpc::ClientContext& context) {
      return (Stub(channel).*method)(&context, question, &answer);
    }));
    return answer;
  }

  // For a large answer: calls `visit` with the bytes of each entry of its field `number`, so that
  // only one is unpacked at a time. `method` is like "/ray.rpc.Service/Method".
  absl::Status CallForEach(const std::string& method, const google::protobuf::MessageLite& question,
                           int number, absl::FunctionRef<absl::Status(const std::string&)> visit,
                           absl::Time deadline);

  // Calls another process of the cluster. A call to the GCS must have worked before.
  template <typename Stub, typename Question, typename Answer>
  absl::StatusOr<Answer> Call(const Process& process, Method<Stub, Question, Answer> method,
                              const Question& question, absl::Time deadline) {
    Answer answer;
    grpc::ClientContext context;
    RETURN_IF_ERROR(Prepare(Current(), deadline, context));
    context.AddMetadata(kProcessIdKey, process.id);
    RETURN_IF_ERROR(Explain((Stub(process.channel).*method)(&context, question, &answer), process));
    return answer;
  }

  // See Client::TokenInUse.
  absl::StatusOr<std::string> TokenInUse(absl::Time deadline);

 private:
  struct Gcs {
    std::shared_ptr<grpc::Channel> channel;
    std::string cluster_id;
    bool has_asked_for_token = false;
  };

  absl::Status CallGcs(
      absl::Time deadline,
      absl::FunctionRef<grpc::Status(const std::shared_ptr<grpc::Channel>&, grpc::ClientContext&)>
          call);
  std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) const;
  Gcs Current();
  void Remember(Gcs gcs, const absl::Status& outcome);
  absl::Status Identify(Gcs& gcs, absl::Time deadline) const;
  absl::Status Send(Gcs& gcs, absl::Time deadline,
                    absl::FunctionRef<grpc::Status(grpc::ClientContext&)> call) const;
  static absl::Status Prepare(const Gcs& gcs, absl::Time deadline, grpc::ClientContext& context);
  absl::Status Explain(const grpc::Status& status) const;
  static absl::Status Explain(const grpc::Status& status, const Process& process);

  const std::string address_;
  const std::shared_ptr<grpc::ChannelCredentials> credentials_;
  std::mutex mutex_;
  Gcs gcs_;
};

}  // namespace autoscaler::gcs
