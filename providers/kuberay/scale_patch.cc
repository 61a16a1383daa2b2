#include "providers/kuberay/scale_patch.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "support/json.h"

namespace autoscaler::kuberay {
namespace {

constexpr int64_t kLaunchesVersion = 1;
// A launch is retried within moments, so few other launches can come between.
constexpr size_t kLaunchesKept = 32;

Value Operation(const char* verb, const std::string& path, Value value) {
  return Value::Map{{"op", verb}, {"path", path}, {"value", std::move(value)}};
}

std::string GroupPath(const WorkerGroup& group, absl::string_view field) {
  return absl::StrCat("/spec/workerGroupSpecs/", group.index, "/", field);
}

}  // namespace

std::vector<RecordedLaunch> RecordedLaunches(const RayCluster& cluster) {
  const Value record =
      ParseJson(cluster.annotations[kLaunchesAnnotation].AsString("{}")).value_or(Value());
  std::vector<RecordedLaunch> launches;
  if (record["version"].AsInt() != kLaunchesVersion) return launches;
  for (const Value& entry : record["launches"].AsList()) {
    launches.push_back({entry["id"].AsString(), entry["group"].AsString(), entry["count"].AsInt()});
  }
  return launches;
}

void ScalePatch::SetReplicas(const WorkerGroup& group, int64_t replicas) {
  if (replicas == group.replicas) return;
  changes_.push_back(Operation("add", GroupPath(group, "replicas"), replicas));
}

void ScalePatch::SetWorkersToDelete(const WorkerGroup& group,
                                    const std::vector<std::string>& pod_names) {
  if (pod_names == group.workers_to_delete) return;
  // The rest of `scaleStrategy` belongs to other controllers.
  if (!group.has_scale_strategy) {
    changes_.push_back(Operation("add", GroupPath(group, "scaleStrategy"), Value::Map()));
  }
  changes_.push_back(Operation("add", GroupPath(group, "scaleStrategy/workersToDelete"),
                               Value::List(pod_names.begin(), pod_names.end())));
}

void ScalePatch::SetIdleSuspend() {
  changes_.push_back(Operation("add", "/spec/idleSuspend", true));
}

void ScalePatch::AddFinalizer(const std::string& name) {
  if (std::ranges::count(cluster_.finalizers, name) > 0) return;
  Value::List finalizers(cluster_.finalizers.begin(), cluster_.finalizers.end());
  finalizers.emplace_back(name);
  // Others' finalizers come and go without a change of generation.
  changes_.push_back(Operation("replace", "/metadata/resourceVersion", cluster_.resource_version));
  changes_.push_back(Operation("add", "/metadata/finalizers", std::move(finalizers)));
}

void ScalePatch::Record(const RecordedLaunch& launch) {
  std::vector<RecordedLaunch> launches = RecordedLaunches(cluster_);
  launches.push_back(launch);
  Value::List entries;
  for (size_t i = launches.size() - std::min(launches.size(), kLaunchesKept); i < launches.size();
       ++i) {
    const auto& [id, group, count] = launches[i];
    entries.emplace_back(Value::Map{{"id", id}, {"group", group}, {"count", count}});
  }
  if (!cluster_.annotations.IsMap()) {
    // This "add" would overwrite annotations that someone has just added, which does not change the
    // generation. So also send the resourceVersion: if it is stale, the server answers 409.
    changes_.push_back(
        Operation("replace", "/metadata/resourceVersion", cluster_.resource_version));
    changes_.push_back(Operation("add", "/metadata/annotations", Value::Map()));
  }
  changes_.push_back(Operation(
      "add", "/metadata/annotations/" + absl::StrReplaceAll(kLaunchesAnnotation, {{"/", "~1"}}),
      ToJson(Value::Map{{"version", kLaunchesVersion}, {"launches", entries}})));
}

Value ScalePatch::Operations() const {
  Value::List operations = {Operation("test", "/metadata/uid", cluster_.uid),
                            Operation("test", "/metadata/generation", cluster_.generation)};
  operations.insert(operations.end(), changes_.begin(), changes_.end());
  return operations;
}

}  // namespace autoscaler::kuberay
