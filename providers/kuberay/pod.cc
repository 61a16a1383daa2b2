#include "providers/kuberay/pod.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "support/clock.h"

namespace autoscaler::kuberay {
namespace {

std::optional<absl::Time> ReadTimestamp(const Value& text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, text.AsString(), &time, nullptr)) return std::nullopt;
  return FromWall(time);
}

// Ray is in the spec's first container, but the statuses are in another order.
int64_t ReadRayRestarts(const Value& pod) {
  const Value::List& containers = pod["spec"]["containers"].AsList();
  for (const Value& status : pod["status"]["containerStatuses"].AsList()) {
    if (!containers.empty() && status["name"] == containers.front()["name"]) {
      return status["restartCount"].AsInt();
    }
  }
  return 0;
}

}  // namespace

std::string Pod::Address(const std::string& port) const {
  return absl::StrContains(ip, ':') ? absl::StrCat("[", ip, "]:", port)
                                    : absl::StrCat(ip, ":", port);
}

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
      .restarts = ReadRayRestarts(object),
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
