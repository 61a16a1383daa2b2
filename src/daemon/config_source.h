#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "daemon/daemon.h"

namespace autoscaler::daemon {

// A config in force, whose node types include what the provider knows of them. Never changed once
// made, so calls on other threads can hold on to it.
struct Deployment {
  config::ClusterConfig config;
  std::shared_ptr<Provider> provider;
};

// Follows edits of the config. For one thread at a time.
class ConfigSource {
 public:
  ConfigSource(const Options& options, config::ClusterConfig first)
      : options_(options), accepted_(std::move(first)) {}

  absl::StatusOr<std::shared_ptr<const Deployment>> Start();
  // The same pointer as before if nothing has changed. After an error, that one stays in force.
  // What the provider said of a node type is asked again once it is old at `now`.
  absl::StatusOr<std::shared_ptr<const Deployment>> Refresh(absl::Time now);

 private:
  struct KnownFacts {
    Value node_config;
    TypeFacts facts;
    bool has_answered = false;
    absl::Time expires_at = absl::InfinitePast();
  };

  absl::Status Accept(config::ClusterConfig edited);
  absl::StatusOr<std::shared_ptr<Provider>> MakeProvider(const config::ClusterConfig& config) const;
  const TypeFacts& FactsOf(const NodeType& type, absl::Time now);
  std::shared_ptr<const Deployment> Deploy(absl::Time now);

  const Options& options_;
  config::ClusterConfig accepted_;
  // An edit that has been read once.
  std::optional<Value> candidate_;
  std::shared_ptr<Provider> provider_;
  std::map<std::string, KnownFacts> facts_;
  std::shared_ptr<const Deployment> current_;
};

}  // namespace autoscaler::daemon
