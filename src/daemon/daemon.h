#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "config/cluster_config.h"

namespace autoscaler::daemon {

class OtherAutostop;

struct Options {
  // Called about once a second, off the loop's thread. After an error the last good config stays.
  std::function<absl::StatusOr<config::ClusterConfig>()> load_config;
  // Told of the first config and of each edit that takes effect, and again if the state folder has
  // been deleted.
  std::function<void(const config::ClusterConfig&)> on_config = [](const auto&) {};
  // In place of the factory in the provider's descriptor.
  ProviderFactory make_provider;
  // HOST:PORT. If empty, it is taken from the head that the provider lists.
  std::string gcs_address;
  // HOST:PORT or "off". If empty, taken from the environment or the default.
  std::string metrics_address;
  std::string page_address;
  // Only reads, and logs what it would do.
  bool dry_run = false;
  // Where no disk outlives the daemon, it keeps no state file and rebuilds from the provider.
  bool stateless = false;
  // The config is only ever replaced whole, as a RayCluster is. Edits then skip the edit hold, and
  // a renamed type counts as a new type.
  bool edits_are_deliberate = false;
  // Set if the caller ends an idle cluster itself, in place of `autostop_minutes`.
  std::shared_ptr<OtherAutostop> other_autostop;
};

// Runs until autostop has removed the cluster, or until SIGINT or SIGTERM, which leave the nodes
// running. Once it has a config, a provider and the cluster's lock, no error ends it. Call it
// before starting any thread.
absl::Status Run(const Options& options);

}  // namespace autoscaler::daemon
