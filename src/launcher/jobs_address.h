#pragma once

#include <optional>
#include <string>

#include "launcher/cluster.h"

namespace autoscaler::launcher {

// Where `ray job submit` reaches a cluster, which is also where Ray's dashboard is.
struct JobsAddress {
  std::string url;
  // The command that forwards the head's port to this machine. Empty if none is needed.
  std::string tunnel;
};

// Unset if the head runs no dashboard.
std::optional<JobsAddress> FindJobsAddress(const Cluster& cluster, const Instance& head);

}  // namespace autoscaler::launcher
