#include "providers/kuberay/ignored_fields.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "absl/strings/match.h"
#include "config/secrets.h"

namespace autoscaler::kuberay {
namespace {

// The fields as of KubeRay 1.8. Each is either acted on or only the operator's business.
constexpr auto kSpecFields = std::to_array<absl::string_view>(
    {"authOptions", "autoscalerOptions", "enableInTreeAutoscaling", "gcsFaultToleranceOptions",
     "headGroupSpec", "headServiceAnnotations", "historyServerOptions", "idleSuspend",
     "idleTerminationOptions", "managedBy", "networkPolicy", "rayVersion", "suspend", "tlsOptions",
     "upgradeStrategy", "workerGroupSpecs"});
constexpr auto kAutoscalerOptionFields = std::to_array<absl::string_view>(
    {"args", "command", "env", "envFrom", "idleTimeoutSeconds", "image", "imagePullPolicy",
     "resources", "securityContext", "upscalingMode", "version", "volumeMounts"});
constexpr auto kIdleTerminationFields =
    std::to_array<absl::string_view>({"policy", "timeoutSeconds"});
constexpr auto kWorkerGroupFields = std::to_array<absl::string_view>(
    {"groupName", "idleTimeoutSeconds", "labelRefs", "labels", "maxReplicas", "minReplicas",
     "numOfHosts", "priority", "rayStartParams", "replicas", "resources", "scaleStrategy",
     "suspend", "template"});
constexpr auto kScaleStrategyFields =
    std::to_array<absl::string_view>({"scaleGate", "workersToDelete"});

// Our own variables, among the names that Ray's autoscaler is tuned with.
constexpr auto kOwnVariables = std::to_array<absl::string_view>(
    {"AUTOSCALER_LOG_FORMAT", "AUTOSCALER_METRIC_PORT", "AUTOSCALER_METRICS_ADDRESS",
     "AUTOSCALER_PAGE_ADDRESS", "AUTOSCALER_STATE_DIR", config::kWebhookVariable});

void WarnOfUnknownFields(const Value& map, std::span<const absl::string_view> known,
                         const Place& place) {
  for (const auto& [key, value] : map.AsMap()) {
    if (std::ranges::count(known, absl::string_view(key)) > 0) continue;
    (place / key)
        .Warn("is not a field that this autoscaler knows, so it has no effect on scaling",
              "Check its spelling and its place, or remove it if it is meant for the autoscaler");
  }
}

absl::string_view FixForVariable(absl::string_view name) {
  if (name == "AUTOSCALER_CONSERVE_GPU_NODES") {
    return "Use the annotation autoscaler/launch-for-cpu-work";
  }
  if (name == "RAY_AUTOSCALER_RECONCILE_ALLOCATE_STATUS_TIMEOUT_S") {
    return "Use the annotation autoscaler/unschedulable-wait-seconds";
  }
  return "Remove it";
}

void WarnOfRaysVariables(const Value& variables, const Place& place) {
  for (size_t i = 0; i < variables.AsList().size(); ++i) {
    const std::string name = variables.AsList()[i]["name"].AsString();
    if ((absl::StartsWith(name, "AUTOSCALER_") || absl::StartsWith(name, "RAY_AUTOSCALER_")) &&
        std::ranges::count(kOwnVariables, absl::string_view(name)) == 0) {
      place.Item(i).Warn(name + " has no effect on this autoscaler", FixForVariable(name));
    }
  }
}

}  // namespace

void WarnOfIgnoredFields(const Value& ray_cluster, Findings& findings) {
  const Value& spec = ray_cluster["spec"];
  const Place place = Place(findings) / "spec";
  WarnOfUnknownFields(spec, kSpecFields, place);
  WarnOfUnknownFields(spec["autoscalerOptions"], kAutoscalerOptionFields,
                      place / "autoscalerOptions");
  WarnOfRaysVariables(spec["autoscalerOptions"]["env"], place / "autoscalerOptions" / "env");
  WarnOfUnknownFields(spec["idleTerminationOptions"], kIdleTerminationFields,
                      place / "idleTerminationOptions");
  const Value::List& groups = spec["workerGroupSpecs"].AsList();
  for (size_t i = 0; i < groups.size(); ++i) {
    const Place at = (place / "workerGroupSpecs").Item(i);
    WarnOfUnknownFields(groups[i], kWorkerGroupFields, at);
    WarnOfUnknownFields(groups[i]["scaleStrategy"], kScaleStrategyFields, at / "scaleStrategy");
  }
  if (ray_cluster["metadata"]["annotations"].Has("ray.io/ippr")) {
    (Place(findings) / "metadata" / "annotations" / "ray.io/ippr")
        .Warn("has no effect: this autoscaler does not resize Pods in place",
              "Add a worker group for each size of Pod");
  }
  if (spec.Has("idleTerminationOptions") &&
      spec["gcsFaultToleranceOptions"].Has("activePassiveHeadOptions")) {
    (place / "idleTerminationOptions")
        .Warn("has no effect while the cluster has a standby head",
              "Suspend or delete the cluster yourself, or remove activePassiveHeadOptions");
  }
}

}  // namespace autoscaler::kuberay
