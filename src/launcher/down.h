#pragma once

#include <functional>
#include <set>

#include "launcher/cluster.h"

namespace autoscaler::launcher {

struct DownRequest {
  ClusterFile file;
  // Do not ask.
  bool yes = false;
  bool workers_only = false;
  bool keep_min_workers = false;
};

// Takes what was removed, and the ids of the workers that were kept for the minimums.
using DownReport = std::function<void(const Cluster&, const std::vector<Instance>& removed,
                                      const std::set<std::string>& kept)>;

// Asks, stops the daemon and removes the machines. It may call `report` and still return an error,
// if the daemon or Ray could not be stopped.
absl::Status Down(DownRequest request, DownReport report);

// "the head and 2 workers". There must be at least one.
std::string CountMachines(const std::vector<Instance>& instances);

}  // namespace autoscaler::launcher
