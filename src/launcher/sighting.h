#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "launcher/known_clusters.h"

namespace autoscaler::launcher {

// What a cluster was last seen to be. It is kept in the state folder, for when the cluster cannot
// be reached.
struct Sighting {
  // "running", "paused", "starting", "no_daemon", "no_head", "stopping", "down", "autostopped" or
  // "unreachable".
  std::string state;
  // When the figures below were true. Unset if the cluster has never been seen.
  std::optional<absl::Time> seen_at;
  std::optional<int64_t> workers;
  std::optional<double> cpus;
  std::optional<double> gpus;
  std::optional<double> price_per_hour;
  int64_t unpriced_nodes = 0;
  // Why it is unreachable.
  std::string error;
};

// Asks the cluster's daemon, or else its provider, and prints nothing. It can take minutes.
absl::StatusOr<Value> LookAtCluster(const ClusterFile& file);

// Looks at all the clusters at once, each in a process of its own that runs LookAtCluster. One that
// has not answered within `patience` is unreachable, and has the figures of its last answer.
std::vector<Sighting> LookAtClusters(const std::vector<KnownCluster>& clusters,
                                     absl::Duration patience);

}  // namespace autoscaler::launcher
