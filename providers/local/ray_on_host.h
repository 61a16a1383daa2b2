#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/instance.h"
#include "autoscaler/value.h"
#include "node_setup/remote_host.h"

// The Ray processes on a host, and what each shows of the cluster that it belongs to.
namespace autoscaler::local {

// A raylet or a GCS.
struct RayProcess {
  // "a raylet (pid 12) of the cluster at 10.0.0.9:6379"
  std::string description;
  // A GCS, or the raylet that was started with it. If the host has several heads, true only for the
  // head whose port is in the cluster file.
  bool is_head = false;
  // A worker's raylet that has joined, or was started for, the cluster's head.
  bool follows_head = false;
  // `ray up` or `autoscaler up` started it, not a person.
  bool was_launched = false;
  // In the container that the file names.
  bool in_container = false;
  // For node_setup::StopRayProcesses. Empty for another user's process, and outside that container.
  std::optional<int> pid;
};

using RayProcessList = std::vector<RayProcess>;

// Covers every user and every container on the host. `head` is the cluster's head, if any.
absl::StatusOr<RayProcessList> ListRayProcesses(const node_setup::RemoteHost& host,
                                                const Value& config,
                                                const std::optional<Instance>& head);

}  // namespace autoscaler::local
