#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "autoscaler/provider.h"
#include "config/reading.h"
#include "config/tables/keys.h"

namespace autoscaler::config {

// All that the rest of the program knows of one value of `provider.type`. Each provider's folder
// brings its own, and providers/registry lists them. Nothing else tests a provider's name.
struct ProviderDescriptor {
  absl::string_view type;
  absl::string_view alias;
  ProviderFactory make;
  // The provider's own keys in the `provider` section. Keys that are not listed pass through.
  std::vector<Key> keys;
  // YAML with the top-level keys whose defaults are particular to this provider. Where Ray has
  // defaults, these must match them byte for byte: they enter the hashes that show whether a
  // cluster launched by Ray is up to date.
  absl::string_view defaults;
  // The keys of the `provider` section that say where a cluster is, and so tell two of one name
  // apart. kAnyKey stands for all but those that only tune the autoscaler.
  std::vector<absl::string_view> place_keys;
  // The one of them that a file may leave for `up` to fill in.
  absl::string_view place_key_from_up;

  // Capabilities.

  // A file without a `provider` section uses this provider.
  bool is_default = false;
  // False if nodes start without SSH, Docker, mounts and commands.
  bool sets_up_hosts = true;
  // Although it sets up no hosts, its nodes run the file's initialization and setup commands.
  bool runs_setup_commands = false;
  // The provider creates the SSH keys that the file names, if they are missing.
  bool creates_keys = false;
  // The hosts stay on, and cost the same, whether the cluster uses them or not.
  bool owns_hosts = false;
  // The provider may be able to look up the price of a type that has no `price_per_hour`.
  bool may_know_prices = false;
  // Provider::DescribeType may list offerings, so a node type may be a family.
  bool lists_offerings = false;
  // Provider::List may miss the cluster's machines until Provider::Prepare has run.
  bool lists_only_once_prepared = false;
  // The provider rereads the config itself, so only an edit of the `provider` section needs a new
  // Provider object.
  bool follows_edits = false;

  // Hooks, each null if there is nothing to do. A `config` is the tree of the cluster file.

  // Whether the provider may add to the resources of a type with this node_config.
  bool (*fills_in_resources)(const Value& node_config) = nullptr;
  // Whether workers would start Ray without being set up. If null, `disable_node_updaters` alone
  // decides.
  bool (*workers_start_ray)(const Value& config) = nullptr;
  // Reports what the cloud would refuse in a node_config. Only `validate` and `up` call it, so that
  // a mistake in one type never keeps a cluster from being scaled or taken down.
  void (*check_node_config)(const Value& node_config, const KeyPath& path,
                            Problems& problems) = nullptr;
  // Gives node types to a file that has none, in place of the defaults and the legacy keys.
  void (*add_node_types)(Value& config, Problems& problems) = nullptr;
  // Checks and completes the node types of a file that has its own.
  void (*settle_node_types)(Value& config, Problems& problems) = nullptr;
  // Gives a type the offerings that the file lists, and takes that list out of its node_config. The
  // list is then no part of the spec, so an edit of it leaves the other offerings as they are.
  void (*add_offerings)(const Value& config, NodeType& type) = nullptr;
  // The keys of a type's node_config whose change replaces no machine. See machine_hash.h.
  std::vector<std::string> (*incidental_keys)(const Value& config,
                                              absl::string_view type) = nullptr;
  // Reads a file of the provider's own format. Unset if the documents are not of that format.
  std::optional<Reading> (*read_manifest)(const std::vector<YamlNodePtr>& documents,
                                          const Problems& problems,
                                          const Overrides& overrides) = nullptr;

  // Wording.

  // The fix for a `disable_node_updaters` that has no effect.
  absl::string_view node_updaters_fix = "Remove it";
  // The error with which `up` and `down` refuse, if the provider is read-only for them.
  absl::string_view managed_elsewhere;
  // Set if the daemon cannot remove the head: what to do in place of `autostop_minutes`.
  absl::string_view autostop_fix;
  // Set if the daemon runs where commands cannot reach it: an error that says how to run the
  // command there. $0 is the command and $1 the cluster name.
  absl::string_view daemon_elsewhere;
  // Replaces the usual advice of `status` and `why`. Keyed by the name of the cause.
  std::map<std::string, std::string> advice;
};

// Call it once, before any cluster file is read.
void RegisterProviders(std::vector<ProviderDescriptor> descriptors);
const std::vector<ProviderDescriptor>& RegisteredProviders();

// By type or alias. Null if there is none.
const ProviderDescriptor* FindProvider(absl::string_view type);
// The descriptor for a cluster file's `provider.type`, or a generic one if that type is unknown.
const ProviderDescriptor& ProviderOf(const Value& config);

// The keys that every provider's section may have, and some that several share.
const std::vector<Key>& CommonProviderKeys();
inline constexpr absl::string_view kAnyKey = "*";
inline constexpr Key kGcsAddressKey = {"gcs_address", KeyKind::kString, "HOST:PORT of Ray's GCS"};
inline constexpr Key kHangTimeoutKey = {
    "hang_timeout_s", KeyKind::kNumber,
    "How long a plugin may leave calls unanswered before it is restarted"};
inline constexpr Key kListingLagKey = {.name = "listing_lag_s",
                                       .kind = KeyKind::kNumber,
                                       .summary = "How long the cloud's listings may miss a change",
                                       .maximum = 3600};

inline Key Required(Key key) {
  key.required = true;
  return key;
}

// A `fills_in_resources` hook for providers that may add resources to any node type.
inline bool ForAnyMachine(const Value& /*node_config*/) { return true; }

// Whether `disable_node_updaters` is set and takes effect, so that no worker is set up over SSH.
bool WorkersStartRayThemselves(const Value& resolved);

}  // namespace autoscaler::config
