#pragma once

#include <grpcpp/server_context.h>

#include "absl/strings/escaping.h"
#include "providers/sandbox/world.h"

namespace autoscaler::sandbox {

namespace rpc = ::ray::rpc;

// Runs `answer` if the GCS would take the call.
template <typename Answer>
grpc::Status AsGcs(SharedWorld& shared, const grpc::ServerContext& call, const Answer& answer) {
  return shared.Visit([&](World& world) -> grpc::Status {
    if (world.head_lost) return {grpc::StatusCode::UNAVAILABLE, "the head is gone"};
    const auto id = call.client_metadata().find("ray_cluster_id");
    if (id != call.client_metadata().end() &&
        id->second != absl::BytesToHexString(world.gcs.cluster_id)) {
      return {grpc::StatusCode::UNAUTHENTICATED, "WrongClusterID"};
    }
    answer(world);
    return grpc::Status::OK;
  });
}

}  // namespace autoscaler::sandbox
