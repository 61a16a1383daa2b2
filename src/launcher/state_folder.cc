#include "launcher/state_folder.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "config/provider_descriptor.h"
#include "launcher/cluster.h"
#include "launcher/console.h"
#include "launcher/daemon_status.h"
#include "launcher/known_clusters.h"
#include "model/status_macros.h"
#include "node_setup/connection.h"
#include "support/files.h"
#include "support/json.h"
#include "support/process_lock.h"

namespace autoscaler::launcher {
namespace {

constexpr int kOwnerVersion = 1;
constexpr absl::Duration kWaitForOwner = absl::Seconds(5);
// The lock of a daemon whose folder is gone is looked for up to this number.
constexpr int kNamesakesProbed = 9;

// What a folder's files say of a cluster, from the weakest tie to the strongest.
enum class Tie : uint8_t { kOfAnother, kOtherPlace, kFree, kSameProvider, kSamePlace, kSameFile };

Value OwnerRecord(const std::string& path, const Value& resolved) {
  return Value::Map{{"version", kOwnerVersion},
                    {"cluster_name", resolved["cluster_name"]},
                    {"provider", config::ProviderOf(resolved).type},
                    {"place", PlaceOf(resolved)},
                    {"path", path}};
}

bool IsSamePlace(const Value& one, const Value& other, const config::ProviderDescriptor& provider) {
  const auto is_in = [&](const Value& part, const Value& whole) {
    return std::ranges::all_of(part.AsMap(), [&](const auto& entry) {
      const auto& [key, value] = entry;
      const bool is_left_to_up =
          key == provider.place_key_from_up && (value.IsNull() || whole[key].IsNull());
      return is_left_to_up || whole[key] == value;
    });
  };
  return is_in(one, other) && is_in(other, one);
}

// A plugin's keys may differ in a mere time-out, so the machines decide.
bool ListsHeadOf(const ClusterPaths& paths, const config::ClusterConfig& config) {
  if (std::ranges::count(config.provider().place_keys, config::kAnyKey) == 0) return false;
  const std::vector<status::NodeStatus> nodes = LastStatusOrEmpty(paths).nodes;
  const auto head = std::ranges::find(nodes, status::NodeKind::kHead, &status::NodeStatus::kind);
  if (head == nodes.end()) return false;
  const absl::StatusOr<std::unique_ptr<Provider>> provider = OpenProvider(config);
  if (!provider.ok()) return false;
  const std::vector<Instance> listing =
      (*provider)->List(CallDeadline()).value_or(std::vector<Instance>());
  return std::ranges::any_of(listing, [&](const Instance& one) {
    return one.IsHead() && one.id == head->instance_id && one.InternalIp() == head->ip;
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
  Value owner;
  const auto has_daemon = [&] { return ProcessLock::Holder(paths.DaemonLock()).has_value(); };
  // A daemon writes a deleted folder again. Only a sidecar's never has an owner.
  WaitUntil("the state folder", kWaitForOwner, [&] {
    owner = OwnerOf(paths);
    return !owner.IsNull() || !config.provider().daemon_elsewhere.empty() || !has_daemon();
  }).IgnoreError();
  if (owner.IsNull()) {
    const Tie tie = TieByContents(paths, config.provider());
    return tie == Tie::kFree && has_daemon() ? Tie::kSameProvider : tie;
  }
  if (owner["cluster_name"] != wanted["cluster_name"]) return Tie::kOfAnother;
  // An edit of a cluster's own file leaves it the same cluster; the daemon judges such an edit.
  std::error_code ignored;
  const bool has_provider = owner["provider"] == wanted["provider"];
  if (owner["path"] == wanted["path"] &&
      (has_provider || exists(paths.LastGoodConfig(), ignored))) {
    return Tie::kSameFile;
  }
  if (!has_provider) return Tie::kOfAnother;
  return IsSamePlace(owner["place"], wanted["place"], config.provider()) ? Tie::kSamePlace
                                                                         : Tie::kOtherPlace;
}

}  // namespace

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

std::set<std::string> FoldersOfName(const std::string& name) {
  std::set<std::string> folders = {name};
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(ClusterPaths::Root(), ignored)) {
    const std::string folder = entry.path().filename();
    if (folder.starts_with(name + "@")) folders.insert(folder);
  }
  return folders;
}

std::string FindStateFolder(const ClusterFile& file, const config::ClusterConfig& config) {
  const std::string& name = config.cluster_name;
  std::set<std::string> folders = FoldersOfName(name);
  for (int number = 2; number <= kNamesakesProbed; ++number) {
    const std::string folder = absl::StrCat(name, "@", number);
    if (ProcessLock::Holder(ClusterPaths(folder).DaemonLock())) folders.insert(folder);
  }
  const Value wanted = OwnerRecord(file.CanonicalPath(), config.resolved);
  config::ClusterConfig placed = config;
  std::string& best = placed.state_folder = "";
  Tie strongest = Tie::kOtherPlace;
  std::vector<std::string> of_other_places;
  for (const std::string& folder : folders) {
    const Tie tie = TieOf(ClusterPaths(folder), wanted, config);
    if (tie == Tie::kOtherPlace) of_other_places.push_back(folder);
    if (tie > strongest) std::tie(best, strongest) = std::pair(folder, tie);
  }
  for (int number = 2; best.empty(); ++number) {
    const std::string folder = absl::StrCat(name, "@", number);
    if (!folders.contains(folder)) best = folder;
  }
  if (strongest > Tie::kFree) return best;
  for (const std::string& folder : of_other_places) {
    if (ListsHeadOf(ClusterPaths(folder), placed)) return folder;
  }
  return best;
}

absl::StatusOr<ClusterPaths> FindStateFolderOfName(const ClusterFile& file,
                                                   const std::string& name) {
  if (const absl::StatusOr<config::ClusterConfig> config = file.Load(); config.ok()) {
    return config->Paths();
  }
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(ClusterPaths::Root(), ignored)) {
    const ClusterPaths paths(entry.path().filename().string());
    const Value owner = OwnerOf(paths);
    if (owner["cluster_name"] == name && owner["path"] == file.CanonicalPath()) return paths;
  }
  const Value owner = OwnerOf(ClusterPaths(name));
  if (owner.IsNull()) return ClusterPaths(name);
  return absl::FailedPreconditionError(absl::StrCat(file.path, " cannot be read, and the cluster ",
                                                    name, " here was started from ",
                                                    owner["path"].AsString(), "; name that file"));
}

bool IsSameCluster(const config::ClusterConfig& one, const config::ClusterConfig& other) {
  return one.cluster_name == other.cluster_name && one.provider_type == other.provider_type &&
         IsSamePlace(PlaceOf(one.resolved), PlaceOf(other.resolved), one.provider());
}

Value OwnerOf(const ClusterPaths& paths) {
  const Value copy = ReadJsonOrNull(paths.LastGoodConfig());
  return copy.Has("config") ? OwnerRecord(copy["path"].AsString(), copy["config"])
                            : ReadJsonOrNull(paths.Owner());
}

absl::Status ClaimStateFolder(const ClusterFile& file, const config::ClusterConfig& config) {
  const Value owner = OwnerRecord(file.CanonicalPath(), config.resolved);
  const ClusterPaths paths = config.Paths();
  if (ReadJsonOrNull(paths.Owner()) != owner) {
    RETURN_IF_ERROR(MakePrivateDirectory(paths.dir()));
    RETURN_IF_ERROR(WriteFileAtomically(paths.Owner(), ToJson(owner)));
  }
  return RememberCluster(file, config);
}

void ReleaseStateFolder(const config::ClusterConfig& config) {
  NoteClusterEnded(config.Paths());
  unlink(config.Paths().Owner().c_str());
  unlink(config.Paths().LastGoodConfig().c_str());
}

}  // namespace autoscaler::launcher
