#include "providers/kuberay/pod.h"

namespace autoscaler::kuberay {
namespace {

std::optional<absl::Time> ReadTimestamp(const Value& text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, text.AsString(), &time, nullptr)) return std::nullopt;
  return time;
}

}  // namespace

Pod ReadPod(const Value& object) {
  const Value& metadata = object["metadata"];
  const Value& labels = metadata["labels"];
  const Value& status = object["status"];
  Pod pod{
      .name = metadata["name"].AsString(),
      .kind = labels["ray.io/node-type"].AsString(),
      .group = labels["ray.io/group"].AsString(),
      .replica_name = labels["ray.io/worker-group-replica-name"].AsString(),
      .replica_index = labels["replicaIndex"].AsString(),
      .ip = status["podIP"].AsString(),
      .created = ReadTimestamp(metadata["creationTimestamp"]).value_or(absl::UnixEpoch()),
      .running = status["phase"] == "Running",
      .deletion_timestamp = ReadTimestamp(metadata["deletionTimestamp"]),
  };
  for (const Value& condition : status["conditions"].AsList()) {
    if (condition["type"] == "Ready") pod.ready = condition["status"] == "True";
    if (condition["type"] != "PodScheduled" || condition["status"] != "False") continue;
    pod.unschedulable_since = ReadTimestamp(condition["lastTransitionTime"]).value_or(pod.created);
    pod.unschedulable_reason = condition["message"].AsString(condition["reason"].AsString());
  }
  return pod;
}

}  // namespace autoscaler::kuberay
