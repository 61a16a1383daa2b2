#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "autoscaler/instance.h"
#include "autoscaler/policy.h"
#include "providers/process/addresses.h"
#include "providers/process/node_files.h"
#include "support/subprocess.h"

namespace autoscaler::process {

// The cluster that a worker joins, or that a head starts.
struct RayCluster {
  std::string head_id;
  GcsAddress gcs;
  // The RAY_AUTH_MODE for the node. If unset, it inherits ours.
  std::optional<std::string> auth_mode;
  bool dashboard = false;
};

// Fails, saying what to install, unless the programs that the script runs are on PATH.
absl::Status CheckPrograms();

// The process that publishes the node's draft record and starts Ray on each of its hosts.
absl::StatusOr<ProcessSpec> StartScript(const Instance& node, const NodeType& type,
                                        const RayCluster& cluster, const NodeFiles& files);

}  // namespace autoscaler::process
