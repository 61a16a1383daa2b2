#pragma once

#include <functional>
#include <vector>

#include "absl/status/status.h"
#include "autoscaler/instance.h"
#include "launcher/cluster.h"

namespace autoscaler::launcher {

struct Swept {
  std::vector<Instance> removed;
  // Those that the last listing still showed. `status` then names them, and says why.
  std::vector<Instance> left;
  absl::Status status;
};

// Terminates whatever `select` picks from Cluster::ListWithInterrupted, until a listing begun after
// `not_before` has nothing to pick but what the provider has refused for good.
Swept Sweep(const Cluster& cluster, const std::function<bool(const Instance&)>& select,
            absl::Time not_before = absl::InfinitePast());

}  // namespace autoscaler::launcher
