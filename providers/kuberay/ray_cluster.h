#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "autoscaler/policy.h"
#include "autoscaler/value.h"
#include "providers/kuberay/findings.h"

namespace autoscaler::kuberay {

// The node type of the head, as the operator labels it.
inline constexpr char kHeadGroup[] = "headgroup";

// Our annotations on a group's Pod template or, for all groups, on the RayCluster.
struct GroupSettings {
  std::optional<double> pod_price_per_hour;
  std::optional<double> boot_timeout_s;
  std::optional<Consolidation> consolidation;
  std::optional<double> max_node_age_minutes;
  std::optional<double> spare_replicas;
  // Off by default: a GPU Pod makes Kubernetes buy a GPU, or keeps one from other workloads.
  bool launch_for_cpu_work = false;
  // Long, because a Pod is unschedulable for as long as Kubernetes takes to add a machine.
  absl::Duration unschedulable_wait = absl::Minutes(15);
  // Short, because a refusal is definite unless Pods that are shutting down hold the quota.
  absl::Duration quota_wait = absl::Seconds(15);
};

struct WorkerGroup {
  std::string name;
  // In spec.workerGroupSpecs.
  size_t index = 0;
  int64_t hosts = 1;
  int64_t replicas = 0;
  int64_t min_replicas = 0;
  int64_t max_replicas = 0;
  // The group or the whole RayCluster is suspended. Both bounds are then zero.
  bool suspended = false;
  std::vector<std::string> workers_to_delete;
  bool has_scale_strategy = false;
  // The types in `scaleGate`, with which other controllers say that the group cannot grow now.
  std::vector<std::string> scale_gates;
  GroupSettings settings;

  // Clamps `count` to minReplicas and maxReplicas, as the operator does with `replicas`.
  int64_t Bounded(int64_t count) const;
  // The provider error that names `scale_gates`.
  absl::Status GateError() const;
};

// `idleTerminationOptions`
struct IdleTermination {
  absl::Duration timeout;
  // The policy is Delete, and not Suspend.
  bool deletes = false;

  bool operator==(const IdleTermination&) const = default;
};

// The parts of a RayCluster that say how many Pods there should be.
struct RayCluster {
  std::string name;
  std::string uid;
  std::string resource_version;
  // Rises with every change to the spec.
  int64_t generation = 0;
  Value annotations;
  std::vector<std::string> finalizers;
  bool is_being_deleted = false;
  // By `suspend` or `idleSuspend`.
  bool suspended = false;
  // Unset also if any part of it is not valid.
  std::optional<IdleTermination> idle_termination;
  std::optional<double> max_price_per_hour;
  // As in a cluster file, or null.
  Value protected_actors;
  Value schedules;
  GroupSettings head_settings;
  std::string gcs_port;
  std::vector<WorkerGroup> groups;
  // Why the operator last failed to create a worker Pod. It stays until a whole pass of the
  // operator has had no error of any kind, so it may be stale.
  std::string refusal;

  // Null if there is none.
  const WorkerGroup* FindGroup(absl::string_view group_name) const;
};

// A field that is not valid is noted in `findings` and has its default.
RayCluster ReadRayCluster(const Value& object, Findings& findings);

// A 32-bit field of the CRD, no less than `least`. Empty if it is missing or not valid.
std::optional<int64_t> ReadInt32(const Value& parent, absl::string_view key, int64_t least,
                                 const Place& parent_place);

}  // namespace autoscaler::kuberay
