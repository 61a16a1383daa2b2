#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/policy.h"

namespace autoscaler::world {

// What machines of a node type really are, which may be more than the cluster file declares.
struct Hardware {
  // Of each host.
  Resources resources;
  Resources first_host_resources;
  Labels labels;
  int hosts = 1;
  // From the launch until Ray joins.
  absl::Duration boot_time;
  // If false, Ray starts only once the daemon has set the machine up.
  bool starts_ray = true;
  std::optional<double> price_per_hour;
};

// The declared resources win over `node_config.resources`; with neither, a host has 4 CPUs and
// 16 GiB. `node_config.boot_seconds` wins over `boot_time`.
absl::StatusOr<Hardware> HardwareOf(const NodeType& type, absl::Duration boot_time);

}  // namespace autoscaler::world
