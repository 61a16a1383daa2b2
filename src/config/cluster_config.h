#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/policy.h"
#include "autoscaler/value.h"
#include "catalog/policy_in_force.h"
#include "support/cluster_paths.h"

namespace autoscaler::config {

struct ProviderDescriptor;

// A valid cluster file.
struct ClusterConfig {
  std::string cluster_name;
  std::string provider_type;
  // As the file declares it. Plan with the result of catalog::PolicyInForce instead.
  Policy policy;
  // The whole file in Ray's modern form, with defaults filled in. It holds secrets.
  Value resolved;
  // Formatted for printing, each with its position in the file.
  std::vector<std::string> warnings;
  // The name of the cluster's state folder on this machine. If empty, `cluster_name`.
  std::string state_folder;

  ClusterPaths Paths() const {
    return ClusterPaths(state_folder.empty() ? cluster_name : state_folder);
  }
  const ProviderDescriptor& provider() const;
  // The provider facts that are stored in the file: the prices that `up` has looked up.
  catalog::Facts StoredFacts() const;
};

struct Overrides {
  std::optional<std::string> cluster_name;
  std::optional<int64_t> min_workers;
  std::optional<int64_t> max_workers;
};

// InvalidArgument lists every problem, with its place and its fix.
absl::StatusOr<ClusterConfig> LoadConfig(const std::filesystem::path& path,
                                         const Overrides& overrides = {});

// LoadConfig for a tree that came from no file. Resolving a resolved config changes nothing.
absl::StatusOr<ClusterConfig> ResolveConfig(const Value& tree);

}  // namespace autoscaler::config
