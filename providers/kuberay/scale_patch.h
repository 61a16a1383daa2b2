#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "autoscaler/value.h"
#include "providers/kuberay/ray_cluster.h"

namespace autoscaler::kuberay {

// Holds the latest launches. It is written in the same patch as `replicas`, so it tells whether a
// patch whose reply was lost took effect.
inline constexpr char kLaunchesAnnotation[] = "autoscaler/launches";

struct RecordedLaunch {
  std::string request_id;
  std::string group;
  int64_t count = 0;
};

// Oldest first.
std::vector<RecordedLaunch> RecordedLaunches(const RayCluster& cluster);

// A JSON Patch that applies only while the spec is still that of `cluster`, because groups are
// addressed by position. The operator's frequent writes to the status do not get in its way.
class ScalePatch {
 public:
  // `cluster` must outlive the patch.
  explicit ScalePatch(const RayCluster& cluster) : cluster_(cluster) {}

  // Both setters add nothing to the patch if the value is unchanged.
  void SetReplicas(const WorkerGroup& group, int64_t replicas);
  void SetWorkersToDelete(const WorkerGroup& group, const std::vector<std::string>& pod_names);
  void Record(const RecordedLaunch& launch);
  void SetIdleSuspend();
  // Adds nothing to the patch if the RayCluster has the finalizer.
  void AddFinalizer(const std::string& name);

  bool empty() const { return changes_.empty(); }
  Value Operations() const;

 private:
  const RayCluster& cluster_;
  Value::List changes_;
};

}  // namespace autoscaler::kuberay
