#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "autoscaler/value.h"

namespace autoscaler::kuberay {

// What scaling needs of a Pod, which is a small part of it.
struct Pod {
  std::string name;
  // The ray.io/node-type label: "head", "worker", or a helper's, such as "redis-cleanup".
  std::string kind;
  std::string group;
  // The operator's name for its multi-host replica. Older operators give none.
  std::string replica_name;
  // GKE's TPU webhook numbers replicas instead, and reuses the numbers.
  std::string replica_index;
  std::string ip;
  absl::Time created;
  bool running = false;
  // The Ready condition. The operator's readiness probe checks the raylet.
  bool ready = false;
  // How often the kubelet has started the Ray container again, in this same Pod.
  int64_t restarts = 0;
  // The deletionTimestamp: set once the Pod is deleted, to the end of its grace period.
  std::optional<absl::Time> deletion_timestamp;
  // Set while the Pod is unschedulable or a scheduling gate holds it back.
  std::optional<absl::Time> unschedulable_since;
  std::string unschedulable_reason;

  // HOST:PORT
  std::string Address(const std::string& port) const;
};

Pod ReadPod(const Value& object);

}  // namespace autoscaler::kuberay
