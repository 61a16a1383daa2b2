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
  // The section is open: keys that are not listed pass through.
  std::vector<Key> keys;
  // YAML with the top-level keys whose defaults are particular to this provider. Where Ray has
  // defaults, these equal them to the byte: they enter the hashes by which a cluster that Ray
  // launched is recognised as up to date.
  absl::string_view defaults;

  // Capabilities.

  // A file without a `provider` section gets this one.
  bool is_default = false;
  // False if nodes start without SSH, Docker, mounts and commands.
  bool sets_up_hosts = true;
  // It makes the SSH keys that the file names, when they are missing.
  bool creates_keys = false;
  // Its hosts stay on, and cost the same, whether the cluster uses them or not.
  bool owns_hosts = false;
  // It may find the price of a type that has no `price_per_hour`.
  bool may_know_prices = false;
  // It may not find the cluster's machines until Provider::Prepare has run.
  bool lists_only_once_prepared = false;
  // It reads the config from where that is kept, so an edit needs no new Provider object.
  bool follows_edits = false;

  // Hooks, each null if there is nothing to do. A `config` is the tree of the cluster file.

  // Whether the provider may add to the resources of a type with this node_config.
  bool (*fills_in_resources)(const Value& node_config) = nullptr;
  // Whether workers would start Ray without being set up. If null, `disable_node_updaters` is
  // believed.
  bool (*workers_start_ray)(const Value& config) = nullptr;
  // Gives node types to a file that has none, in place of the defaults and the legacy keys.
  void (*add_node_types)(Value& config, Problems& problems) = nullptr;
  // Checks and completes the node types of a file that has its own.
  void (*settle_node_types)(Value& config, Problems& problems) = nullptr;
  // The offerings of a type, as far as the file alone gives them.
  std::vector<Offering> (*offerings)(const Value& config, const std::string& node_type) = nullptr;
  // Reads a file of the provider's own format. Unset if the documents are not of that format.
  std::optional<Reading> (*read_manifest)(const std::vector<YamlNodePtr>& documents,
                                          const Problems& problems,
                                          const Overrides& overrides) = nullptr;

  // Wording.

  // The fix for a `disable_node_updaters` that has no effect.
  absl::string_view node_updaters_fix = "Remove it";
  // Why `up` and `down` refuse, if the provider only observes for commands.
  absl::string_view managed_elsewhere;
  // Set if commands cannot reach the daemon: how to run the command $0 beside that of the cluster
  // $1.
  absl::string_view daemon_elsewhere;
  // Advice that replaces that of `status` and `why`, by the cause that it is for.
  std::map<std::string, std::string> advice;
};

// Call it once, before any cluster file is read.
void RegisterProviders(std::vector<ProviderDescriptor> descriptors);
const std::vector<ProviderDescriptor>& RegisteredProviders();

// By type or alias. Null if there is none.
const ProviderDescriptor* FindProvider(absl::string_view type);
// That of a cluster file, or a plain one if its type is unknown.
const ProviderDescriptor& ProviderOf(const Value& config);

// The keys that every provider's section may have, and some that several share.
const std::vector<Key>& CommonProviderKeys();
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

// For `fills_in_resources`.
inline bool ForAnyMachine(const Value& /*node_config*/) { return true; }

// Whether `disable_node_updaters` holds, so that no worker is set up over SSH.
bool WorkersStartRayThemselves(const Value& resolved);

}  // namespace autoscaler::config
