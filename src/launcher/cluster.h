#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/provider.h"
#include "config/cloud_account.h"
#include "config/cluster_config.h"
#include "config/node_shell.h"
#include "config/provider_descriptor.h"
#include "launcher/cluster_file.h"
#include "node_setup/setup.h"
#include "support/process_lock.h"

namespace autoscaler::launcher {

// The cluster that a command works on.
struct Cluster {
  static absl::StatusOr<Cluster> Open(const ClusterFile& arguments);
  // Like Open, but uses the running daemon's config if the daemon has refused an edit of the file.
  static absl::StatusOr<Cluster> OpenAsRunning(const ClusterFile& arguments);

  // Calls Provider::Prepare, and returns what it created or would create. Replaces `config` with
  // the prepared config and, unless `dry_run`, reopens `provider` with it.
  absl::StatusOr<std::vector<std::string>> Prepare(bool dry_run);

  std::filesystem::path StateDir() const;

  // Fails for a provider that only observes.
  absl::Status CheckChangeable() const;
  // Null unless the cluster file lists every host that the cluster may use.
  node_setup::SharedHosts* ListedHosts() const;
  // Null unless the provider implements it.
  config::CloudAccount* Account() const;
  config::NodeShell* Shell() const { return dynamic_cast<config::NodeShell*>(provider.get()); }

  // Keeps any other `up` or `down` on this machine away while the lock lives. Needs no disk.
  absl::StatusOr<ProcessLock> Lock() const;

  // Sorted by id. Transient errors are retried a few times.
  absl::StatusOr<std::vector<Instance>> List() const;
  // The same, with the machines that the cloud has stopped and will start again.
  absl::StatusOr<std::vector<Instance>> ListWithInterrupted() const;
  // The longest pause between listings while a command waits for a change.
  absl::Duration ListingPause() const;
  absl::StatusOr<std::vector<Instance>> Workers() const;
  // NotFound if there is no head. The error suggests `up`, unless the provider is read-only.
  absl::StatusOr<Instance> Head() const;
  // The host's external address, or the internal one if it has none or `use_internal_ips` is set.
  std::string AddressOf(const Host& host) const;

  // For `--json`.
  Value Describe(const Instance& instance) const;

  // As the command line gave them.
  ClusterFile arguments;
  config::ClusterConfig config;
  std::unique_ptr<Provider> provider;
};

// The provider that the config names. It logs to stderr.
absl::StatusOr<std::unique_ptr<Provider>> OpenProvider(const config::ClusterConfig& config);

// For a provider call that a command starts now.
absl::Time CallDeadline();

// Whether it is the host's internal or external address.
bool HasAddress(const Host& host, absl::string_view address);

}  // namespace autoscaler::launcher
