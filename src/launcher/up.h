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
  // With the sizes and prices that were looked up.
  Policy policy;
};

// Shows the steps, asks, and then starts or updates the head, Ray and the daemon to match the file.
absl::StatusOr<UpOutcome> Up(UpRequest request);

}  // namespace autoscaler::launcher
