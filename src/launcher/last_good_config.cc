#include "launcher/last_good_config.h"

#include <map>

#include "launcher/supervision.h"
#include "model/status_macros.h"
#include "support/cluster_paths.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::launcher {
namespace {

constexpr int kLastGoodVersion = 1;

struct Copy {
  std::string state_folder;
  Value config;

  absl::StatusOr<config::ClusterConfig> Resolve() const {
    ASSIGN_OR_RETURN(config::ClusterConfig resolved, config::ResolveConfig(config));
    resolved.state_folder = state_folder;
    return resolved;
  }
};

// The last good configs made from this file, by cluster name. An invalid file may not even give the
// name, so every cluster's folder is searched.
std::map<std::string, Copy> CopiesOf(const ClusterFile& arguments, bool running_only) {
  std::map<std::string, Copy> copies;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(ClusterPaths::Root(), ignored)) {
    const std::string folder = entry.path().filename();
    const ClusterPaths paths(folder);
    if (running_only && !Supervision(paths).IsActive()) continue;
    const Value copy = ReadJsonOrNull(paths.LastGoodConfig());
    const std::string name = copy["config"]["cluster_name"].AsString();
    if (name == arguments.overrides.cluster_name.value_or(name) &&
        copy["version"] == kLastGoodVersion && copy["path"] == arguments.CanonicalPath()) {
      copies[name] = {folder, copy["config"]};
    }
  }
  return copies;
}

absl::StatusOr<config::ClusterConfig> FileOrCopy(const ClusterFile& arguments,
                                                 const std::map<std::string, Copy>& copies) {
  absl::StatusOr<config::ClusterConfig> loaded = arguments.Load();
  if (!loaded.ok()) return copies.size() == 1 ? copies.begin()->second.Resolve() : loaded;
  const auto copy = copies.find(loaded->cluster_name);
  if (copy == copies.end() || copy->second.config["provider"] == loaded->resolved["provider"])
    return loaded;
  return copy->second.Resolve();
}

}  // namespace

void KeepLastGoodConfig(const ClusterFile& arguments, const config::ClusterConfig& config) {
  const Value copy = Value::Map{{"version", kLastGoodVersion},
                                {"path", arguments.CanonicalPath()},
                                {"config", config.resolved}};
  WriteFileAtomically(config.Paths().LastGoodConfig(), ToJson(copy)).IgnoreError();
}

void DropLastGoodConfig(const ClusterPaths& paths) {
  std::error_code ignored;
  std::filesystem::remove(paths.LastGoodConfig(), ignored);
}

absl::StatusOr<config::ClusterConfig> LoadToResume(const ClusterFile& arguments) {
  return FileOrCopy(arguments, CopiesOf(arguments, /*running_only=*/false));
}

absl::StatusOr<config::ClusterConfig> LoadInForce(const ClusterFile& arguments) {
  return FileOrCopy(arguments, CopiesOf(arguments, /*running_only=*/true));
}

std::vector<std::string> ClustersRunFrom(const ClusterFile& arguments) {
  std::vector<std::string> names;
  for (const auto& [name, copy] : CopiesOf(arguments, /*running_only=*/true)) names.push_back(name);
  return names;
}

}  // namespace autoscaler::launcher
