#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launcher/site.h"

namespace autoscaler::launcher {

struct UpRequest {
  // Its path may also be a URL.
  ClusterFile file;
  HeadOptions head;
  // Do not ask.
  bool yes = false;
  bool dry_run = false;
  bool show_steps = true;
};

struct UpOutcome {
  Cluster cluster;
  // What was done, or would be, one phrase each.
  std::vector<std::string> steps;
  // Unset only after a dry run.
  std::optional<Instance> head;
};

// Shows what it will do, asks, and takes the cluster to where Ray and the daemon run as the file
// says.
absl::StatusOr<UpOutcome> Up(UpRequest request);

}  // namespace autoscaler::launcher
