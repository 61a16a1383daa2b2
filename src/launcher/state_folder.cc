#include "launcher/state_folder.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "config/provider_descriptor.h"
#include "model/status_macros.h"
#include "node_setup/connection.h"
#include "support/files.h"
#include "support/json.h"
#include "support/process_lock.h"

namespace autoscaler::launcher {
namespace {

constexpr int kOwnerVersion = 1;

// What a folder's files say of a cluster, from the weakest tie to the strongest.
enum class Tie : uint8_t { kOfAnother, kFree, kSameProvider, kSamePlace, kSameFile };

// The keys of the `provider` section that say where the cluster is.
Value PlaceOf(const Value& resolved) {
  const auto& listed = config::ProviderOf(resolved).place_keys;
  const auto is_place = [&](const std::string& key) {
    if (std::ranges::count(listed, config::kAnyKey) == 0)
      return std::ranges::count(listed, key) > 0;
    return key != config::kHangTimeoutKey.name && key != config::kListingLagKey.name &&
           std::ranges::count(config::CommonProviderKeys(), key, &config::Key::name) == 0;
  };
  Value place = Value::Map{};
  for (const auto& [key, value] : resolved["provider"].AsMap()) {
    if (is_place(key)) place.Set(key, value);
  }
  return place;
}

Value OwnerRecord(const std::string& path, const Value& resolved) {
  return Value::Map{{"version", kOwnerVersion},
                    {"cluster_name", resolved["cluster_name"]},
                    {"provider", config::ProviderOf(resolved).type},
                    {"place", PlaceOf(resolved)},
                    {"path", path}};
}

// A key that only one side has is no difference: `up` fills some in, such as a subscription.
bool IsSamePlace(const Value& one, const Value& other) {
  return std::ranges::all_of(one.AsMap(), [&](const auto& entry) {
    return entry.second.IsNull() || other[entry.first].IsNull() ||
           other[entry.first] == entry.second;
  });
}

// For a folder that names no owner, such as a sidecar's or one of format 1.
Tie TieByContents(const ClusterPaths& paths, const config::ProviderDescriptor& provider) {
  const std::string reported = ReadJsonOrNull(paths.Status())["provider"].AsString();
  if (const config::ProviderDescriptor* last = config::FindProvider(reported)) {
    return last == &provider ? Tie::kSameProvider : Tie::kOfAnother;
  }
  std::error_code ignored;
  const bool has_used_ssh = exists(node_setup::HostKeysDir(paths.dir()), ignored);
  return has_used_ssh && !provider.sets_up_hosts ? Tie::kOfAnother : Tie::kFree;
}

Tie TieOf(const ClusterPaths& paths, const Value& wanted, const config::ClusterConfig& config) {
  Value owner = ReadJsonOrNull(paths.Owner());
  if (const Value copy = ReadJsonOrNull(paths.LastGoodConfig()); copy.Has("config")) {
    owner = OwnerRecord(copy["path"].AsString(), copy["config"]);
  }
  if (owner.IsNull()) {
    const Tie tie = TieByContents(paths, config.provider());
    // Whose daemon this is cannot be told for the moment, as after the folder's deletion.
    return tie == Tie::kFree && ProcessLock::Holder(paths.DaemonLock()) ? Tie::kSameProvider : tie;
  }
  if (owner["cluster_name"] != wanted["cluster_name"]) return Tie::kOfAnother;
  // An edit of a cluster's own file leaves it the same cluster; the daemon judges such an edit.
  std::error_code ignored;
  const bool has_provider = owner["provider"] == wanted["provider"];
  if (owner["path"] == wanted["path"] &&
      (has_provider || exists(paths.LastGoodConfig(), ignored))) {
    return Tie::kSameFile;
  }
  return has_provider && IsSamePlace(owner["place"], wanted["place"]) ? Tie::kSamePlace
                                                                      : Tie::kOfAnother;
}

}  // namespace

std::string FindStateFolder(const ClusterFile& file, const config::ClusterConfig& config) {
  const std::string& name = config.cluster_name;
  std::set<std::string> folders = {name};
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(ClusterPaths::Root(), ignored)) {
    const std::string folder = entry.path().filename();
    if (folder.starts_with(name + "@")) folders.insert(folder);
  }
  const Value wanted = OwnerRecord(file.CanonicalPath(), config.resolved);
  std::string best;
  Tie strongest = Tie::kOfAnother;
  for (const std::string& folder : folders) {
    const Tie tie = TieOf(ClusterPaths(folder), wanted, config);
    if (tie > strongest) std::tie(best, strongest) = std::pair(folder, tie);
  }
  for (int number = 2; best.empty(); ++number) {
    const std::string folder = absl::StrCat(name, "@", number);
    if (!folders.contains(folder)) best = folder;
  }
  return best;
}

absl::Status ClaimStateFolder(const ClusterFile& file, const config::ClusterConfig& config) {
  const Value owner = OwnerRecord(file.CanonicalPath(), config.resolved);
  const ClusterPaths paths = config.Paths();
  if (ReadJsonOrNull(paths.Owner()) == owner) return absl::OkStatus();
  RETURN_IF_ERROR(MakePrivateDirectory(paths.dir()));
  return WriteFileAtomically(paths.Owner(), ToJson(owner));
}

void ReleaseStateFolder(const config::ClusterConfig& config) {
  unlink(config.Paths().Owner().c_str());
  unlink(config.Paths().LastGoodConfig().c_str());
}

}  // namespace autoscaler::launcher
