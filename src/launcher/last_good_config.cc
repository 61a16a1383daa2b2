#include "launcher/last_good_config.h"

#include <map>

#include "launcher/supervision.h"
#include "support/cluster_paths.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::launcher {
namespace {

constexpr char kLastGoodFile[] = "last-good-config.json";
constexpr int kLastGoodVersion = 1;

std::string SourceOf(const ClusterFile& arguments) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(arguments.path, ignored);
}

// The last good configs made from this file, by cluster name. An invalid file may not even give the
// name, so every cluster's folder is searched.
std::map<std::string, Value> CopiesOf(const ClusterFile& arguments, bool running_only) {
  std::map<std::string, Value> copies;
  std::error_code ignored;
  for (const auto& folder : std::filesystem::directory_iterator(ClusterPaths::Root(), ignored)) {
    const std::string name = folder.path().filename();
    if (name != arguments.overrides.cluster_name.value_or(name)) continue;
    if (running_only && !Supervision(name).IsActive()) continue;
    const Value copy = ReadJsonOrNull(folder.path() / kLastGoodFile);
    if (copy["version"] == kLastGoodVersion && copy["path"] == SourceOf(arguments))
      copies[name] = copy["config"];
  }
  return copies;
}

absl::StatusOr<config::ClusterConfig> FileOrCopy(const ClusterFile& arguments,
                                                 const std::map<std::string, Value>& copies) {
  absl::StatusOr<config::ClusterConfig> loaded = arguments.Load();
  if (!loaded.ok())
    return copies.size() == 1 ? config::ResolveConfig(copies.begin()->second) : loaded;
  const auto copy = copies.find(loaded->cluster_name);
  if (copy == copies.end() || copy->second["provider"] == loaded->resolved["provider"])
    return loaded;
  return config::ResolveConfig(copy->second);
}

}  // namespace

void KeepLastGoodConfig(const ClusterFile& arguments, const config::ClusterConfig& config) {
  const Value copy = Value::Map{
      {"version", kLastGoodVersion}, {"path", SourceOf(arguments)}, {"config", config.resolved}};
  WriteFileAtomically(ClusterPaths(config.cluster_name).dir() / kLastGoodFile, ToJson(copy))
      .IgnoreError();
}

void DropLastGoodConfig(absl::string_view cluster_name) {
  std::error_code ignored;
  std::filesystem::remove(ClusterPaths(cluster_name).dir() / kLastGoodFile, ignored);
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
