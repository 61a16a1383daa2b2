#include "launcher/cluster.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "launcher/console.h"
#include "launcher/last_good_config.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/cluster_paths.h"
#include "support/files.h"
#include "support/shell.h"

namespace autoscaler::launcher {

namespace {

absl::StatusOr<Cluster> OpenWith(const ClusterFile& arguments,
                                 absl::StatusOr<config::ClusterConfig> config) {
  Cluster cluster = {.arguments = arguments};
  ASSIGN_OR_RETURN(cluster.config, std::move(config));
  ASSIGN_OR_RETURN(cluster.provider, OpenProvider(cluster.config));
  return cluster;
}

absl::StatusOr<std::vector<Instance>> ListWithRetries(
    const std::function<absl::StatusOr<std::vector<Instance>>()>& list) {
  constexpr int kRetries = 3;
  absl::StatusOr<std::vector<Instance>> listing = list();
  for (int retry = 0; retry < kRetries && !listing.ok(); ++retry) {
    if (KindOf(listing.status()) != ErrorKind::kTransient) break;
    absl::SleepFor(absl::Milliseconds(500 << retry));
    listing = list();
  }
  RETURN_IF_ERROR(WithContext(listing.status(), "cannot list the cluster's machines"));
  std::ranges::sort(*listing, {}, &Instance::id);
  return listing;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Provider>> OpenProvider(const config::ClusterConfig& config) {
  return config.provider().make({.cluster_name = config.cluster_name,
                                 .config = config.resolved,
                                 .state_dir = config.Paths().dir(),
                                 .log = PrintNote});
}

node_setup::SharedHosts* Cluster::ListedHosts() const {
  auto* shared = dynamic_cast<node_setup::SharedHosts*>(provider.get());
  return shared != nullptr && shared->FixedHead() ? shared : nullptr;
}

config::CloudAccount* Cluster::Account() const {
  return dynamic_cast<config::CloudAccount*>(provider.get());
}

absl::Time CallDeadline() { return SteadyNow() + absl::Minutes(5); }

bool HasAddress(const Host& host, absl::string_view address) {
  return host.internal_ip == address || host.external_ip == address;
}

absl::StatusOr<Cluster> Cluster::Open(const ClusterFile& arguments) {
  return OpenWith(arguments, arguments.Load());
}

absl::StatusOr<Cluster> Cluster::OpenAsRunning(const ClusterFile& arguments) {
  return OpenWith(arguments, LoadInForce(arguments));
}

absl::StatusOr<std::vector<std::string>> Cluster::Prepare(bool dry_run) {
  ASSIGN_OR_RETURN(Preparation prepared,
                   provider->Prepare(config.resolved, dry_run, CallDeadline()));
  if (prepared.config == config.resolved) return std::move(prepared.creations);
  const std::string state_folder = config.state_folder;
  ASSIGN_OR_RETURN(config, config::ResolveConfig(prepared.config));
  config.state_folder = state_folder;
  // Resolving folds `head_node` into the node types, but a provider may keep head-only keys there.
  if (prepared.config.Has("head_node")) config.resolved = prepared.config;
  if (!dry_run) {
    ASSIGN_OR_RETURN(provider, OpenProvider(config));
  }
  return std::move(prepared.creations);
}

std::filesystem::path Cluster::StateDir() const { return config.Paths().dir(); }

absl::Status Cluster::CheckChangeable() const {
  if (!provider->Describe().read_only) return absl::OkStatus();
  const absl::string_view reason = config.provider().managed_elsewhere;
  if (!reason.empty()) return absl::InvalidArgumentError(reason);
  return absl::InvalidArgumentError(absl::StrCat(
      "the provider ", config.provider_type, " only observes; use `daemon` and `status` with it"));
}

absl::StatusOr<ProcessLock> Cluster::Lock() const {
  absl::StatusOr<ProcessLock> lock = ProcessLock::TryAcquire(StateDir() / "command.lock");
  if (!lock.ok()) {
    return absl::AbortedError(
        absl::StrCat("another `up` or `down` is at work on the cluster ", config.cluster_name));
  }
  if (const auto now = arguments.Load(); now.ok() && now->cluster_name == config.cluster_name &&
                                         now->state_folder != config.state_folder) {
    return absl::AbortedError(absl::StrCat("a cluster named ", config.cluster_name,
                                           " has just come or gone; run this command again"));
  }
  return lock;
}

absl::StatusOr<std::vector<Instance>> Cluster::List() const {
  return ListWithRetries([&] { return provider->List(CallDeadline()); });
}

absl::StatusOr<std::vector<Instance>> Cluster::ListWithInterrupted() const {
  if (Account() == nullptr) return List();
  return ListWithRetries([&] { return Account()->ListWithInterrupted(CallDeadline()); });
}

absl::Duration Cluster::ListingPause() const {
  return std::min(provider->Describe().listing_interval / 5, absl::Seconds(2));
}

absl::StatusOr<std::vector<Instance>> Cluster::Workers() const {
  ASSIGN_OR_RETURN(std::vector<Instance> workers, List());
  std::erase_if(workers, [](const Instance& instance) { return !instance.IsWorker(); });
  return workers;
}

absl::StatusOr<Instance> Cluster::Head() const {
  ASSIGN_OR_RETURN(const std::vector<Instance> listing, List());
  const auto head = std::ranges::find_if(listing, &Instance::IsHead);
  if (head != listing.end()) return *head;
  if (provider->Describe().read_only) {
    return absl::NotFoundError(absl::StrCat("the cluster ", config.cluster_name, " has no head"));
  }
  return absl::NotFoundError(
      absl::StrCat("the cluster ", config.cluster_name,
                   " has no head; start it with `autoscaler up ", ShellQuote(arguments.path),
                   arguments.overrides.cluster_name ? " -n " + config.cluster_name : "", "`"));
}

std::string Cluster::AddressOf(const Host& host) const {
  const bool internal = config.resolved["provider"]["use_internal_ips"].AsBool();
  return internal || host.external_ip.empty() ? host.internal_ip : host.external_ip;
}

Value Cluster::Describe(const Instance& instance) const {
  Value::List ips;
  for (const Host& host : instance.hosts) {
    if (!AddressOf(host).empty()) ips.emplace_back(AddressOf(host));
  }
  return Value::Map{{"id", instance.id},
                    {"node_type", instance.NodeTypeName()},
                    {"ip", ips.empty() ? Value() : ips.front()},
                    {"ips", ips}};
}

}  // namespace autoscaler::launcher
