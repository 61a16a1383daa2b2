#include "launcher/known_clusters.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "config/steps/spelling.h"
#include "config/yaml.h"
#include "launcher/console.h"
#include "launcher/state_folder.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::launcher {
namespace {

constexpr int kKnownClusterVersion = 1;

std::filesystem::path RecordFile(const ClusterPaths& paths) { return paths.dir() / "cluster.json"; }
std::filesystem::path CopyFile(const ClusterPaths& paths) {
  return paths.dir() / "cluster-copy.yaml";
}

std::optional<absl::Time> RecordedTime(const Value& seconds) {
  if (!seconds.IsInt()) return std::nullopt;
  return FromWall(absl::FromUnixSeconds(seconds.AsInt()));
}

void SetToNow(const ClusterPaths& paths, const char* key) {
  Value record = ReadJsonOrNull(RecordFile(paths));
  if (!record.IsMap()) return;
  record.Set(key, absl::ToUnixSeconds(WallNow()));
  WriteFileAtomically(RecordFile(paths), ToJson(record)).IgnoreError();
}

std::optional<KnownCluster> ReadKnownCluster(const std::string& folder) {
  const ClusterPaths paths(folder);
  Value record = ReadJsonOrNull(RecordFile(paths));
  // A folder whose record is missing or damaged still names its owner.
  if (!record["cluster_name"].IsString()) record = OwnerOf(paths);
  if (!record["cluster_name"].IsString()) return std::nullopt;
  KnownCluster known = {.cluster_name = record["cluster_name"].AsString(),
                        .provider = record["provider"].AsString(),
                        .folder = folder,
                        .path = record["path"].AsString(),
                        .working_dir = record["working_dir"].AsString(),
                        .started_at = RecordedTime(record["started_at"]),
                        .ended_at = RecordedTime(record["ended_at"])};
  if (record["is_renamed"].AsBool(true)) known.name_override = known.cluster_name;
  return known;
}

// "NAME@1" for the folder NAME.
std::string NumberedName(const KnownCluster& known) {
  return known.folder == known.cluster_name ? known.folder + "@1" : known.folder;
}

absl::StatusOr<std::optional<KnownCluster>> FindKnownCluster(const std::string& word) {
  std::vector<std::string> choices;
  for (const KnownCluster& known : KnownClusters()) {
    if (known.handle == word || NumberedName(known) == word) return known;
    if (known.cluster_name != word) continue;
    choices.push_back(absl::StrCat(known.handle, " (", known.provider, ", from ", known.path, ")"));
  }
  if (choices.empty()) return std::nullopt;
  return absl::InvalidArgumentError(
      absl::StrCat("several clusters are named ", word, "; say ", absl::StrJoin(choices, " or ")));
}

// Why the cluster's own file cannot stand for it. Empty if it can.
std::string WhyFileIsUnfit(const KnownCluster& known, IfInvalid if_invalid) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(known.path, ignored)) return "is gone";
  const auto now = ClusterFile{known.path, {known.name_override}}.Load(known.folder);
  if (!now.ok()) return if_invalid == IfInvalid::kUseFile ? "" : "has errors";
  const auto then = ClusterFile{CopyFile(known.Paths())}.Load(known.folder);
  return !then.ok() || IsSameCluster(*then, *now) ? "" : "now describes another cluster";
}

}  // namespace

std::vector<KnownCluster> KnownClusters() {
  std::vector<KnownCluster> all;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(ClusterPaths::Root(), ignored)) {
    if (auto known = ReadKnownCluster(entry.path().filename())) all.push_back(*std::move(known));
  }
  std::ranges::sort(all, {}, &KnownCluster::folder);
  std::map<std::string, int> named;
  std::map<std::string, int> live;
  for (const KnownCluster& known : all) {
    ++named[known.cluster_name];
    if (!known.ended_at) ++live[known.cluster_name];
  }
  for (KnownCluster& known : all) {
    const bool is_alone = (known.ended_at ? named : live)[known.cluster_name] == 1;
    known.handle = is_alone ? known.cluster_name : NumberedName(known);
  }
  return all;
}

absl::Status RememberCluster(const ClusterFile& file, const config::ClusterConfig& config) {
  const ClusterPaths paths = config.Paths();
  const Value before = ReadJsonOrNull(RecordFile(paths));
  const bool goes_on = before["started_at"].IsInt() && !before.Has("ended_at");
  const bool is_copy = file.CanonicalPath() == ClusterFile{CopyFile(paths)}.CanonicalPath();
  std::error_code ignored;
  Value record = Value::Map{
      {"version", kKnownClusterVersion},
      {"cluster_name", config.cluster_name},
      {"provider", config.provider_type},
      {"path", file.CanonicalPath()},
      // The supervisor gives every daemon its name, whatever `up` was given.
      {"is_renamed", file.overrides.cluster_name.has_value() &&
                         !ClusterFile{file.path}.NamesCluster(config.cluster_name)},
      {"working_dir", std::filesystem::current_path(ignored).string()},
      {"started_at", goes_on ? before["started_at"] : Value(absl::ToUnixSeconds(WallNow()))}};
  if (is_copy && before.Has("path")) {
    for (const char* key : {"path", "is_renamed"}) record.Set(key, before[key]);
  }
  const std::string copy = config::ToYaml(config.resolved);
  if (!is_copy && ReadFile(CopyFile(paths)).value_or("") != copy) {
    RETURN_IF_ERROR(WriteFileAtomically(CopyFile(paths), copy));
  }
  if (record == before) return absl::OkStatus();
  return WriteFileAtomically(RecordFile(paths), ToJson(record));
}

void NoteNewHead(const ClusterPaths& paths) { SetToNow(paths, "started_at"); }

void NoteClusterEnded(const ClusterPaths& paths) {
  if (!ReadJsonOrNull(RecordFile(paths)).Has("ended_at")) SetToNow(paths, "ended_at");
}

absl::Status ResolveClusterName(ClusterFile& file, IfInvalid if_invalid) {
  std::error_code ignored;
  const std::filesystem::file_status found = std::filesystem::status(file.path, ignored);
  if (absl::StrContains(file.path, '/') || (exists(found) && !is_directory(found))) {
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::optional<KnownCluster> known, FindKnownCluster(file.path));
  if (!known) return absl::OkStatus();
  file.name = std::exchange(file.path, known->path);
  file.working_dir = known->working_dir;
  // With another name, the user means a second cluster that is made from the same file.
  if (file.overrides.cluster_name.value_or(known->cluster_name) == known->cluster_name) {
    file.overrides.cluster_name = known->name_override;
    file.state_folder = known->folder;
  }
  const std::string flaw = WhyFileIsUnfit(*known, if_invalid);
  if (flaw.empty() || !exists(CopyFile(known->Paths()), ignored)) return absl::OkStatus();
  file.path = CopyFile(known->Paths());
  PrintNote(
      absl::StrCat("note: ", Escaped(known->path), " ", flaw, "; using its copy, ", file.path));
  return absl::OkStatus();
}

absl::Status CheckIsNoUnknownName(const std::string& word) {
  std::error_code ignored;
  if (word.empty() || word.find_first_of("./") != std::string::npos ||
      std::filesystem::exists(word, ignored)) {
    return absl::OkStatus();
  }
  std::vector<std::string> names;
  for (const KnownCluster& known : KnownClusters()) names.push_back(known.handle);
  const std::optional<std::string> meant = config::Nearest(word, names);
  return absl::InvalidArgumentError(absl::StrCat("there is no file or cluster named '", word, "'; ",
                                                 meant
                                                     ? absl::StrCat("did you mean '", *meant, "'?")
                                                     : "`autoscaler list` shows the clusters"));
}

void EnterWorkingDir(ClusterFile& file) {
  if (file.working_dir.empty()) return;
  // The variable may hold a relative path.
  setenv("AUTOSCALER_STATE_DIR", ClusterPaths::Root().c_str(), 1);
  std::error_code ignored;
  std::filesystem::current_path(std::exchange(file.working_dir, ""), ignored);
}

}  // namespace autoscaler::launcher
