#include "status/status.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace autoscaler::status {

absl::string_view Name(Progress progress) {
  switch (progress) {
    case Progress::kHeld:
      return "held";
    case Progress::kFits:
      return "fits";
    case Progress::kBooting:
      return "booting";
    case Progress::kLaunching:
      return "launching";
    case Progress::kPaced:
      return "paced";
  }
  return "";
}

absl::string_view Name(NodeCause cause) {
  switch (cause) {
    case NodeCause::kHeld:
      return "held";
    case NodeCause::kHead:
      return "head";
    case NodeCause::kBooting:
      return "booting";
    case NodeCause::kBusy:
      return "busy";
    case NodeCause::kNotIdleLongEnough:
      return "not_idle_long_enough";
    case NodeCause::kMinimum:
      return "minimum";
    case NodeCause::kSpare:
      return "spare";
    case NodeCause::kFloor:
      return "floor";
    case NodeCause::kDemand:
      return "demand";
    case NodeCause::kDrainRefused:
      return "drain_refused";
    case NodeCause::kUnhealthy:
      return "unhealthy";
    case NodeCause::kDraining:
      return "draining";
    case NodeCause::kTerminating:
      return "terminating";
  }
  return "";
}

absl::string_view Name(NodeKind kind) {
  switch (kind) {
    case NodeKind::kWorker:
      return "worker";
    case NodeKind::kHead:
      return "head";
  }
  return "";
}

absl::string_view Name(EntryKind kind) {
  switch (kind) {
    case EntryKind::kRequest:
      return "request";
    case EntryKind::kGroup:
      return "group";
    case EntryKind::kFloor:
      return "floor";
  }
  return "";
}

absl::string_view Name(Source source) {
  switch (source) {
    case Source::kProgram:
      return "program";
    case Source::kOperator:
      return "operator";
    case Source::kPreemption:
      return "preemption";
  }
  return "";
}

std::string NodeTitle(const NodeStatus& node) {
  return absl::StrCat(node.instance_id, " (", node.node_type,
                      node.instance_type.empty() ? "" : ": " + node.offering, ")");
}

bool IsNamed(const NodeStatus& node, absl::string_view name) {
  constexpr size_t kShortestRayId = 8;
  const auto is_ray_id = [&](const std::string& id) {
    return name.size() >= kShortestRayId && absl::StartsWithIgnoreCase(id, name);
  };
  return !name.empty() && (node.instance_id == name || node.ip == name ||
                           std::ranges::count(node.other_ips, name) > 0 ||
                           std::ranges::any_of(node.ray_node_ids, is_ray_id));
}

}  // namespace autoscaler::status
