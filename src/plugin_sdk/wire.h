#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "proto/plugin.pb.h"

// The provider contract's values as messages of the plugin protocol, and back. Decoding refuses
// what the contract rules out, since the other side may be anybody's program.
namespace autoscaler::plugin {

inline constexpr uint32_t kProtocolVersion = 1;
inline constexpr char kSocketVariable[] = "AUTOSCALER_PLUGIN_SOCKET";
inline constexpr int kMaxMessageBytes = 256 << 20;

v1::Error Encode(const absl::Status& error);
// A kind that this version does not know is "outcome unknown".
absl::Status Decode(const v1::Error& error);

v1::HandshakeReply Encode(const ProviderInfo& info);
ProviderInfo Decode(const v1::HandshakeReply& reply);

v1::NodeType Encode(const NodeType& type);
absl::StatusOr<NodeType> Decode(const v1::NodeType& type);

v1::ListReply Encode(const std::vector<Instance>& instances);
absl::StatusOr<std::vector<Instance>> Decode(const v1::ListReply& reply);

v1::LaunchRequest Encode(const LaunchRequest& request);
absl::StatusOr<LaunchRequest> Decode(const v1::LaunchRequest& request);

v1::LaunchReply Encode(const LaunchResult& result);
absl::StatusOr<LaunchResult> Decode(const v1::LaunchReply& reply);

v1::DescribeTypeReply Encode(const TypeFacts& facts);
absl::StatusOr<TypeFacts> Decode(const v1::DescribeTypeReply& reply);

v1::PrepareReply Encode(const Preparation& preparation);
absl::StatusOr<Preparation> Decode(const v1::PrepareReply& reply);

}  // namespace autoscaler::plugin
