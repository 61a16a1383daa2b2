#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "autoscaler/value.h"
#include "config/cluster_config.h"
#include "config/problems.h"

namespace autoscaler::config {

// The result of reading a cluster file, valid or not.
struct Reading {
  Problems problems;
  // Empty if there are errors.
  std::optional<ClusterConfig> config;
  // The file as the user would write it today: legacy keys rewritten, but no defaults.
  Value modern;
};

Reading ReadClusterFile(const std::filesystem::path& path, const Overrides& overrides = {});
// Also accepts a file in a provider's own format, such as a RayCluster manifest.
Reading ReadClusterFileOrManifest(const std::filesystem::path& path, const Overrides& overrides);

// `file` names the text in messages.
Reading ReadClusterText(absl::string_view text, const std::string& file,
                        const Overrides& overrides = {});
Reading ReadClusterTree(const Value& tree, Problems problems, const Overrides& overrides = {});

}  // namespace autoscaler::config
