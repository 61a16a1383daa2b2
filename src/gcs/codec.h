#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/snapshot.h"
#include "gcs/report.h"
#include "model/node_groups.h"
#include "proto/ray/autoscaler.pb.h"

namespace autoscaler::gcs {

// The largest count of one request; it keeps sums of counts far from overflow.
inline constexpr int64_t kMaxRequestCount = 1'000'000'000'000;

// Never fails: a malformed request or placement group is left out and described in
// Snapshot::problems. A node is never left out; with a malformed amount it has none of that
// resource and is not idle. Shapes are canonical: no zero amounts, sorted constraints, and no
// selector for "anywhere".
Snapshot DecodeSnapshot(const ray::rpc::autoscaler::ClusterResourceState& state);
// The same from that message's bytes. Fails only if they are not Protobuf.
absl::StatusOr<Snapshot> DecodeSnapshot(absl::string_view state);

// The messages that Ray would send for these values.
ray::rpc::autoscaler::ClusterResourceState EncodeSnapshot(const Snapshot& snapshot);
ray::rpc::autoscaler::ClusterResourceConstraint EncodeResourceConstraint(
    const std::vector<Request>& floor);
ray::rpc::autoscaler::AutoscalingState EncodeReport(const Report& report);
ray::rpc::autoscaler::ClusterConfig EncodeClusterConfig(const NodeGroups& config);

}  // namespace autoscaler::gcs
