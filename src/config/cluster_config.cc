#include "config/cluster_config.h"

#include <utility>

#include "catalog/looked_up_prices.h"
#include "config/provider_descriptor.h"
#include "config/reading.h"

namespace autoscaler::config {
namespace {

absl::StatusOr<ClusterConfig> ConfigOrErrors(Reading reading) {
  if (!reading.config) return reading.problems.ToStatus();
  return *std::move(reading.config);
}

}  // namespace

const ProviderDescriptor& ClusterConfig::provider() const { return ProviderOf(resolved); }

catalog::Facts ClusterConfig::StoredFacts() const {
  return {.looked_up_prices = resolved["provider"][catalog::kLookedUpPricesKey]};
}

absl::StatusOr<ClusterConfig> LoadConfig(const std::filesystem::path& path,
                                         const Overrides& overrides) {
  return ConfigOrErrors(ReadClusterFile(path, overrides));
}

absl::StatusOr<ClusterConfig> ResolveConfig(const Value& tree) {
  return ConfigOrErrors(ReadClusterTree(tree, Problems()));
}

}  // namespace autoscaler::config
