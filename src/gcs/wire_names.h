#pragma once

#include <array>
#include <string>

#include "absl/strings/string_view.h"
#include "proto/ray/autoscaler.pb.h"

// What the decoder and the encoder of Ray's messages share.
namespace autoscaler::gcs {

namespace rpc = ::ray::rpc;
namespace wire = rpc::autoscaler;

using WireAmounts = google::protobuf::Map<std::string, double>;
using WireBundles = google::protobuf::RepeatedPtrField<wire::ResourceRequest>;

inline constexpr absl::string_view kGroupLabelPrefix = "_PG_";
// Metadata that names the raylet or the worker which a call is for. Ray ignores it; the sandbox
// serves them all on one port.
inline constexpr char kProcessIdKey[] = "autoscaler-process-bin";
// In the order of Strategy.
inline constexpr std::array<absl::string_view, 4> kStrategyNames = {"PACK", "SPREAD", "STRICT_PACK",
                                                                    "STRICT_SPREAD"};

}  // namespace autoscaler::gcs
