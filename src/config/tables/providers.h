#pragma once

#include <vector>

#include "absl/strings/string_view.h"
#include "autoscaler/value.h"
#include "config/tables/keys.h"

namespace autoscaler::config {

// What the reader knows of one value of `provider.type`.
struct ProviderSpec {
  absl::string_view type;
  absl::string_view alias;
  // The section is open: keys that are not listed pass through.
  std::vector<Key> keys;
  // YAML with the top-level keys whose defaults are particular to this provider.
  absl::string_view defaults;
  // False if nodes start without SSH, Docker, mounts and commands.
  bool sets_up_hosts = true;
  // True if the provider makes the SSH keys that the file names, when they are missing.
  bool creates_keys = false;
  // True if its hosts cost the same whether they are used or not, so any work may take any of them.
  bool owns_hosts = false;
  // True if the provider may find the price of a type that has no `price_per_hour`.
  bool may_know_prices = false;
  // Whether the provider may add to the resources of a type with this node_config. Null for never.
  bool (*fills_in_resources)(const Value& node_config) = nullptr;
};

const std::vector<ProviderSpec>& ProviderSpecs();
// The keys that every provider's section may have.
const std::vector<Key>& CommonProviderKeys();

// By type or alias. Null if there is none.
const ProviderSpec* FindProvider(absl::string_view type);

}  // namespace autoscaler::config
