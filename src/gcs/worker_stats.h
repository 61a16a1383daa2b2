#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/ray/work.pb.h"

namespace autoscaler::gcs {

using WorkerStats = ::ray::rpc::CoreWorkerStats;

// Ray has renumbered the fields of this message. An error if the bytes are in neither layout.
absl::StatusOr<WorkerStats> ReadWorkerStats(const std::string& bytes);

// Leaves out the workers that did not answer their raylet.
absl::StatusOr<std::vector<WorkerStats>> ReadWorkerStats(
    const ::ray::rpc::GetNodeStatsReply& reply);

// Whether objects or actors would be lost with the worker.
inline bool IsOwner(const WorkerStats& worker) {
  return worker.num_owned_objects() + worker.num_owned_actors() > 0;
}

}  // namespace autoscaler::gcs
