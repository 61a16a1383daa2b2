#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "autoscaler/instance.h"
#include "autoscaler/policy.h"
#include "autoscaler/provider_error.h"
#include "autoscaler/value.h"

namespace autoscaler {

struct ProviderInfo {
  std::string name;
  // Its instances are bare machines, on which Ray is set up and started over SSH. Otherwise they
  // start Ray themselves, with RAY_CLOUD_INSTANCE_ID set.
  bool needs_bootstrap = false;
  // Terminate stops machines for reuse instead of deleting them.
  bool stops_instances = false;
  // It only observes: nothing is launched, drained or terminated.
  bool read_only = false;
  // How long List may still miss a launch, or still show a terminated instance.
  absl::Duration listing_lag;
  // How often List may be called while nothing is changing.
  absl::Duration listing_interval = absl::Seconds(5);
  // A machine is billed for at least this long.
  absl::Duration minimum_billed_time;
  // Once an instance has been queued for this long, other node types are tried for its work.
  absl::Duration queue_patience = absl::Minutes(5);

  bool operator==(const ProviderInfo&) const = default;
};

// What a provider knows of a node type. Unknown fields are left empty.
struct TypeFacts {
  Resources resources;
  Resources first_host_resources;
  std::optional<int> hosts_per_replica;
  std::optional<double> price_per_hour;
  // What could not be found out, and why.
  std::vector<std::string> warnings;
  // The machines that the type may become, in order of preference among equal prices. Each needs an
  // instance type and resources; its id and limit are ignored. The caller drops those that
  // NodeType::family does not admit.
  std::vector<Offering> offerings;
  // For a type without offerings: labels that all its machines get, and as Offering::quota.
  Labels labels;
  std::string quota;

  bool operator==(const TypeFacts&) const = default;
};

struct Preparation {
  // The cluster file with everything filled in that launches need.
  Value config;
  // What was created, or would be, one phrase each: "security group ray-autoscaler-demo".
  std::vector<std::string> creations;
};

struct LaunchRequest {
  std::string request_id;
  // If tag::kOffering is in `tags`, this has that offering's resources, labels and price.
  NodeType node_type;
  int64_t count = 0;
  // Must be on every instance from its creation. They include LaunchTags.
  Tags tags;
  // Set if the type is a family: the one of TypeFacts::offerings to launch.
  std::optional<Offering> offering;
};

struct LaunchResult {
  // At least one; perhaps fewer than were asked for.
  std::vector<Instance> instances;
  // Why there are fewer, if the provider knows.
  absl::Status shortfall;
};

// The machines of one cluster. Draining, retries and policy stay with the caller.
//
// Methods are called from several threads at once, and must return by their deadline. Errors are
// made with ProviderError; anything else counts as "outcome unknown".
class Provider {
 public:
  virtual ~Provider() = default;

  virtual ProviderInfo Describe() const = 0;

  // Every instance of this cluster that is starting or running, or an error: never a partial list.
  // Instances that are stopped, shutting down or of another cluster are left out. One that the
  // cloud has ended but still bills may stay, with a `failure`, until it is terminated.
  virtual absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) = 0;

  // Idempotent: a repeated request id gives the instances of the first call and adds none. An
  // error of any kind but kOutcomeUnknown means that this call launched nothing.
  virtual absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request,
                                              absl::Time deadline) = 0;

  // Idempotent: an id that is unknown, already gone or of another cluster is ignored. If one
  // instance cannot be terminated, the others must still be.
  virtual absl::Status Terminate(const std::vector<std::string>& instance_ids,
                                 absl::Time deadline) = 0;

  // The rest is optional.

  virtual absl::StatusOr<TypeFacts> DescribeType(const NodeType& /*type*/,
                                                 absl::Time /*deadline*/) {
    return TypeFacts{};
  }

  // Finds or creates what launches depend on, such as keys and networks. Idempotent. With
  // `dry_run` it creates nothing. Launches use a new provider, made from the returned config.
  virtual absl::StatusOr<Preparation> Prepare(const Value& config, bool /*dry_run*/,
                                              absl::Time /*deadline*/) {
    return Preparation{.config = config};
  }

  // Adds or replaces tags. Required with `needs_bootstrap`: node setup keeps its progress in tags.
  virtual absl::Status SetTags(const std::string& /*instance_id*/, const Tags& /*tags*/,
                               absl::Time /*deadline*/) {
    return absl::UnimplementedError("this provider cannot change tags");
  }

  // Stops Ray and leaves the machine, for providers whose instances start Ray themselves.
  virtual absl::Status StopRay(const std::string& /*instance_id*/, absl::Time /*deadline*/) {
    return absl::UnimplementedError("this provider cannot stop Ray and keep the machine");
  }
};

struct ProviderContext {
  std::string cluster_name;
  // The whole cluster file, resolved, in Ray's modern form.
  Value config;
  // A private folder for this cluster. It may not exist yet.
  std::filesystem::path state_dir;
  // Takes one line for the log, from any thread.
  std::function<void(absl::string_view)> log = [](absl::string_view) {};
  // The caller is the cluster's daemon, not a command.
  bool is_daemon = false;
  // HOST:PORT of the GCS, if the daemon was told which one to use.
  std::string gcs_address;
};

// Must not create anything that costs money or outlives the process.
using ProviderFactory =
    std::function<absl::StatusOr<std::unique_ptr<Provider>>(const ProviderContext&)>;

}  // namespace autoscaler
