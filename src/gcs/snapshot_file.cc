#include "gcs/snapshot_file.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "gcs/codec.h"
#include "gcs/snapshot_values.h"
#include "gcs/wire_names.h"
#include "model/status_macros.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::gcs {
namespace {

absl::Status ParseMessageJson(absl::string_view json, google::protobuf::Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status =
      google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &message, options);
  if (status.ok()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "not a ClusterResourceState: ", absl::StripAsciiWhitespace(status.message().ToString())));
}

// With unknown fields ignored, any JSON object would pass for an empty cluster.
absl::Status CheckMeantToBeEmpty(absl::string_view json) {
  ASSIGN_OR_RETURN(const Value value, ParseJson(json));
  const auto* const fields = ray::rpc::autoscaler::ClusterResourceState::descriptor();
  for (const auto& entry : value.AsMap()) {
    if (fields->FindFieldByName(entry.first) != nullptr ||
        fields->FindFieldByCamelcaseName(entry.first) != nullptr) {
      return absl::OkStatus();
    }
  }
  if (value.IsMap() && value.AsMap().empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "not a ClusterResourceState: expected an object with fields such as node_states and "
      "pending_resource_requests");
}

// The state may stand alone, or inside the GCS's reply.
absl::Status ParseReply(absl::string_view json, wire::GetClusterResourceStateReply& reply) {
  reply.Clear();
  RETURN_IF_ERROR(ParseMessageJson(json, *reply.mutable_cluster_resource_state()));
  if (reply.cluster_resource_state().ByteSizeLong() > 0) return absl::OkStatus();
  RETURN_IF_ERROR(ParseMessageJson(json, reply));
  return reply.has_cluster_resource_state() ? absl::OkStatus() : CheckMeantToBeEmpty(json);
}

// Whether Protobuf may have dropped a value. If not, a large snapshot is spared a second parse.
bool MayHaveLostValues(absl::string_view json, const wire::ClusterResourceState& state) {
  return absl::StrContains(json, "null") || absl::StrContains(json, "locality") ||
         std::ranges::any_of(state.node_states(), [](const wire::NodeState& node) {
           return node.status() == wire::UNSPECIFIED;
         });
}

}  // namespace

absl::StatusOr<Snapshot> SnapshotFromJson(absl::string_view json) {
  absl::ConsumePrefix(&json, "\xEF\xBB\xBF");
  wire::GetClusterResourceStateReply reply;
  if (!ParseReply(json, reply).ok() || MayHaveLostValues(json, reply.cluster_resource_state())) {
    // Unlike Protobuf, this also names the line of a syntax error.
    ASSIGN_OR_RETURN(Value tree, ParseJson(json));
    RETURN_IF_ERROR(SettleValues(tree, *wire::ClusterResourceState::descriptor()));
    RETURN_IF_ERROR(SettleValues(tree, *wire::GetClusterResourceStateReply::descriptor()));
    RETURN_IF_ERROR(ParseReply(ToJson(tree), reply));
  }
  Snapshot snapshot = DecodeSnapshot(reply.cluster_resource_state());
  if (snapshot.problems.empty()) return snapshot;
  const size_t others = snapshot.problems.size() - 1;
  return absl::InvalidArgumentError(absl::StrCat(
      snapshot.problems.front(), others == 0 ? "" : absl::StrCat(" (and ", others, " more)")));
}

absl::StatusOr<Snapshot> ReadSnapshotFile(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string json, ReadFile(path, kMaxSnapshotFileBytes));
  absl::StatusOr<Snapshot> snapshot = SnapshotFromJson(json);
  if (!snapshot.ok()) return WithContext(snapshot.status(), path.string());
  return snapshot;
}

absl::StatusOr<std::string> SnapshotToJson(const Snapshot& snapshot) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto status =
      google::protobuf::util::MessageToJsonString(EncodeSnapshot(snapshot), &json, options);
  if (!status.ok()) return absl::InternalError(status.message().ToString());
  return json;
}

absl::Status WriteSnapshotFile(const std::filesystem::path& path, const Snapshot& snapshot) {
  ASSIGN_OR_RETURN(const std::string json, SnapshotToJson(snapshot));
  return WriteFileAtomically(path, json);
}

}  // namespace autoscaler::gcs
