#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "daemon/daemon.h"
#include "daemon/type_lookups.h"

namespace autoscaler::daemon {

// A config in force, whose node types include what the provider knows of them. Never changed once
// made, so calls on other threads can hold on to it.
struct Deployment {
  config::ClusterConfig config;
  std::shared_ptr<Provider> provider;
  // The provider is about to describe some type for the first time, so it is too early to act.
  bool awaits_type_facts = false;
};

// Follows edits of the config. For one thread at a time.
class ConfigSource {
 public:
  // Start and Refresh wait for the provider's answers about node types for at most `patience`.
  // Later ones show in a later Refresh.
  ConfigSource(const Options& options, config::ClusterConfig first,
               absl::Duration patience = absl::Seconds(1))
      : options_(options), patience_(patience), accepted_(std::move(first)) {}

  absl::StatusOr<std::shared_ptr<const Deployment>> Start();
  // The same pointer as before if nothing has changed. After an error, that one stays in force.
  // What the provider said of a node type is asked again once it is old at `now`.
  absl::StatusOr<std::shared_ptr<const Deployment>> Refresh(absl::Time now);
  // From any thread. False if a call to the provider is still running at the deadline.
  bool Stop(absl::Time deadline) { return lookups_.Stop(deadline); }

 private:
  absl::Status Accept(config::ClusterConfig edited);
  absl::StatusOr<std::shared_ptr<Provider>> MakeProvider(const config::ClusterConfig& config) const;
  std::shared_ptr<const Deployment> Deploy(absl::Time now);

  const Options& options_;
  const absl::Duration patience_;
  config::ClusterConfig accepted_;
  // An edit that has been read once.
  std::optional<Value> candidate_;
  std::shared_ptr<Provider> provider_;
  TypeLookups lookups_;
  std::shared_ptr<const Deployment> current_;
};

}  // namespace autoscaler::daemon
