#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "config/cluster_config.h"

namespace autoscaler::daemon {

// One worker whose machine is running.
struct SetupJob {
  const config::ClusterConfig& config;
  Provider& provider;
  const Instance& worker;
  const Instance& head;
  // Requested when the worker is given up or the daemon stops.
  std::stop_token stop;
};

struct Options {
  // Called about once a second, off the loop's thread. After an error the last good config stays.
  std::function<absl::StatusOr<config::ClusterConfig>()> load_config;
  // Told of the first config, and of each edit that takes effect.
  std::function<void(const config::ClusterConfig&)> on_config = [](const auto&) {};
  // Called again whenever the `provider` section changes.
  ProviderFactory make_provider;
  // For providers that need bootstrap. Called for several workers at once, each on its own thread.
  std::function<absl::Status(const SetupJob&)> set_up_worker;
  // For the same providers. Called every few seconds for each worker on which Ray runs, to keep it
  // in line with the config. An error is shown, and the worker stays.
  std::function<absl::Status(const SetupJob&)> update_worker;
  // HOST:PORT. If empty, it is taken from the head that the provider lists.
  std::string gcs_address;
  // HOST:PORT or "off". If empty, the environment or the default says.
  std::string metrics_address;
  std::string page_address;
  // Only reads, and logs what it would do.
  bool dry_run = false;
  // Where no disk outlives the daemon, it keeps no state file and rebuilds from the provider.
  bool stateless = false;
  // The config is an object that is only ever replaced whole, so an edit acts at once and means
  // what it says.
  bool edits_are_deliberate = false;
};

// Runs until SIGINT or SIGTERM, and leaves the nodes running. Once it has a config, a provider and
// the cluster's lock, no error ends it. Call it before starting any thread.
absl::Status Run(const Options& options);

}  // namespace autoscaler::daemon
