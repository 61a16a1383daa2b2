#include "providers/kuberay/cluster_file.h"

#include <algorithm>
#include <limits>

#include "model/causes.h"
#include "providers/kuberay/group_labels.h"
#include "providers/kuberay/group_resources.h"
#include "providers/kuberay/ignored_fields.h"
#include "providers/kuberay/ray_cluster.h"
#include "support/json.h"

namespace autoscaler::kuberay {
namespace {

constexpr int64_t kDefaultIdleSeconds = 60;
constexpr int64_t kConservativeSpeed = 1;
constexpr int64_t kUnlimitedSpeed = 1000;
constexpr int64_t kLeastPriority = std::numeric_limits<int32_t>::min();
// The largest priority, positive or negative, that a cluster file allows.
constexpr int64_t kPriorityLimit = 1'000'000'000;

// The API server refuses anything else in these fields.
void CheckMapOfStrings(const Value& map, const Place& place) {
  if (!map.IsNull() && !map.IsMap()) place.Error("must map names to strings");
  for (const auto& [key, value] : map.AsMap()) {
    if (!value.IsString()) (place / key).Error("must be a string", "Put it in quotes");
  }
}

// What the head's node type and the workers' have in common.
Value ToNodeType(const Value& spec, const GroupSettings& settings, int64_t hosts,
                 const Place& place) {
  for (const char* key : {"labels", "rayStartParams", "resources"}) {
    CheckMapOfStrings(spec[key], place / key);
  }
  if (spec["rayStartParams"].Has("labels")) {
    (place / "rayStartParams" / "labels").Warn("is ignored in scaling", "Use the group's `labels`");
  }
  const GroupResources resources = ReadGroupResources(spec, place);
  Value type = Value::Map{{"resources", resources.each_host},
                          {"labels", ReadGroupLabels(spec, place)},
                          {"node_config", Value::Map()},
                          {"min_workers", 0},
                          {"max_workers", 0}};
  if (!resources.first_host.AsMap().empty()) type.Set("first_host_resources", resources.first_host);
  if (settings.pod_price_per_hour) {
    type.Set("price_per_hour", *settings.pod_price_per_hour * static_cast<double>(hosts));
  }
  return type;
}

Value ToWorkerType(const Value& spec, const WorkerGroup& group, const Place& place) {
  Value type = ToNodeType(spec, group.settings, group.hosts, place);
  type.Set("min_workers", group.min_replicas);
  type.Set("max_workers", group.max_replicas);
  type.Set("hosts_per_replica", group.hosts);
  const int64_t priority = ReadInt32(spec, "priority", kLeastPriority, place).value_or(0);
  type.Set("priority", std::clamp(priority, -kPriorityLimit, kPriorityLimit));
  if (const auto seconds = ReadInt32(spec, "idleTimeoutSeconds", 0, place)) {
    type.Set("idle_timeout_s", *seconds);
  }
  if (group.settings.launch_for_cpu_work) type.Set("launch_for_cpu_work", true);
  if (group.settings.boot_timeout_s) type.Set("boot_timeout_s", *group.settings.boot_timeout_s);
  if (group.settings.consolidation) type.Set("consolidation", Name(*group.settings.consolidation));
  if (const auto minutes = group.settings.max_node_age_minutes) {
    type.Set("max_node_age_minutes", *minutes);
  }
  if (const auto spares = group.settings.spare_replicas) {
    type.Set("spare_workers", std::min(*spares, static_cast<double>(group.max_replicas)));
  }
  // A new image makes the group's Pods outdated.
  if (const Value::List& containers = spec["template"]["spec"]["containers"].AsList();
      !containers.empty() && containers[0]["image"].IsString()) {
    type.Set("docker", Value::Map{{"worker_image", containers[0]["image"]}});
  }
  return type;
}

int64_t ReadUpscalingSpeed(const Value& mode, const Place& place) {
  if (mode == "Conservative") return kConservativeSpeed;
  if (!mode.IsNull() && mode != "Default" && mode != "Aggressive") {
    place.Error("must be Default, Aggressive or Conservative, not " + ToJson(mode));
  }
  return kUnlimitedSpeed;
}

}  // namespace

Value ToClusterFile(const Value& ray_cluster, Findings& findings) {
  const RayCluster cluster = ReadRayCluster(ray_cluster, findings);
  const Value& spec = ray_cluster["spec"];
  const Place place = Place(findings) / "spec";
  if (cluster.name.empty()) (Place(findings) / "metadata" / "name").Error("must name the cluster");
  if (!spec["enableInTreeAutoscaling"].AsBool()) {
    (place / "enableInTreeAutoscaling")
        .Warn("is not true, so the operator starts no autoscaler", "Set it to true");
  }
  WarnOfIgnoredFields(ray_cluster, findings);

  Value types;
  types.Set(kHeadGroup,
            ToNodeType(spec["headGroupSpec"], cluster.head_settings, 1, place / "headGroupSpec"));
  int64_t max_workers = 0;
  for (const WorkerGroup& group : cluster.groups) {
    types.Set(group.name, ToWorkerType(spec["workerGroupSpecs"].AsList()[group.index], group,
                                       (place / "workerGroupSpecs").Item(group.index)));
    max_workers += group.max_replicas;
  }

  const Value& options = spec["autoscalerOptions"];
  const Place options_place = place / "autoscalerOptions";
  const int64_t idle_seconds =
      ReadInt32(options, "idleTimeoutSeconds", 0, options_place).value_or(kDefaultIdleSeconds);
  Value tree = Value::Map{
      {"cluster_name", cluster.name},
      {"provider", Value::Map{{"type", "kuberay"}}},
      {"head_node_type", kHeadGroup},
      {"available_node_types", types},
      {"max_workers", max_workers},
      {"idle_timeout_minutes", static_cast<double>(idle_seconds) / 60},
      {"upscaling_speed",
       ReadUpscalingSpeed(options["upscalingMode"], options_place / "upscalingMode")},
  };
  if (const Value& kube_namespace = ray_cluster["metadata"]["namespace"];
      kube_namespace.IsString()) {
    tree.Edit("provider").Set("namespace", kube_namespace);
  }
  if (cluster.max_price_per_hour) tree.Set("max_price_per_hour", *cluster.max_price_per_hour);
  if (cluster.protected_actors.IsMap()) tree.Set("protected_actors", cluster.protected_actors);
  if (cluster.schedules.IsMap()) tree.Set("schedules", cluster.schedules);
  return tree;
}

}  // namespace autoscaler::kuberay
