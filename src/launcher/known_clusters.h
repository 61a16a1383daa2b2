#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "launcher/cluster_file.h"
#include "support/cluster_paths.h"

namespace autoscaler::launcher {

// A cluster that was started from this machine, as its state folder records it.
struct KnownCluster {
  // What to type for it: its name, or NAME@1, NAME@2 and so on where several share that.
  std::string handle;
  std::string cluster_name;
  std::string provider;
  std::string folder;
  // Of the cluster file, which may be gone, and the `-n` that was given with it.
  std::string path;
  std::optional<std::string> name_override;
  // Relative paths in the file start here.
  std::string working_dir;
  std::optional<absl::Time> started_at;
  // Set once it has been taken down from this machine.
  std::optional<absl::Time> ended_at;

  ClusterPaths Paths() const { return ClusterPaths(folder); }
};

// Sorted by name. Reads only this machine's files.
std::vector<KnownCluster> KnownClusters();

// Records the cluster as running, with a copy of its config for when the file is gone.
absl::Status RememberCluster(const ClusterFile& file, const config::ClusterConfig& config);
// Its age starts over.
void NoteNewHead(const ClusterPaths& paths);
// Its name goes on working.
void NoteClusterEnded(const ClusterPaths& paths);

// What a name stands for if its cluster's file exists and has errors.
enum class IfInvalid : uint8_t { kUseCopy, kUseFile };

// If `file.path` is no file but the name of a known cluster, points `file` at that cluster's file,
// or at the copy if the file is gone or now describes another cluster. InvalidArgument if the name
// is that of several clusters.
absl::Status ResolveClusterName(ClusterFile& file, IfInvalid if_invalid);

// InvalidArgument, with the name that may be meant, if `word` looks like a name and is no file.
// Call it for a word that ResolveClusterName has left as it was.
absl::Status CheckIsNoUnknownName(const std::string& word);

// Moves this process to `file.working_dir`, if that is set and exists.
void EnterWorkingDir(ClusterFile& file);

}  // namespace autoscaler::launcher
