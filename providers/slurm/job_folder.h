#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/instance.h"

namespace autoscaler::slurm {

// The kinds of note. A node's are named ID-KEY.KIND, and its output is in ID.log.
namespace note {
// From node.sh: Ray is up, or could not be started.
inline constexpr char kReady[] = ".ready";
inline constexpr char kFailed[] = ".failed";
// From Provider::Terminate, for a node whose end is not up to Slurm.
inline constexpr char kDone[] = ".done";
}  // namespace note

// What a note of the kind kReady says.
struct RunningRay {
  std::string ip;
  std::string gcs_port;
  // The cluster's private folder on the node's own disk.
  std::filesystem::path scratch;
};

// Keeps a node's notes apart from those of an earlier job with the same id.
std::string NoteKey(const Tags& tags);

// The folder, on the shared file system, in which the nodes leave word of themselves.
class JobFolder {
 public:
  explicit JobFolder(std::filesystem::path dir) : dir_(std::move(dir)) {}

  const std::filesystem::path& dir() const { return dir_; }
  std::filesystem::path Log(const std::string& id) const { return dir_ / (id + ".log"); }
  std::filesystem::path HeadScript() const { return dir_ / "head-script"; }
  std::filesystem::path Note(const Instance& node, const char* kind) const;

  // The names of the files. Reading the folder also makes NFS notice the new ones.
  absl::StatusOr<std::set<std::string>> Names() const;
  absl::StatusOr<RunningRay> ReadReady(const Instance& node) const;
  // The last lines of the node's output, and where the rest is.
  std::string EndOfLog(const std::string& id) const;
  // Deletes the notes of all other nodes, and all but their latest logs.
  void Tidy(const std::set<std::string>& kept_ids) const;

 private:
  const std::filesystem::path dir_;
  // A note never changes, and each read would go to the file server.
  mutable std::mutex mutex_;
  mutable std::map<std::filesystem::path, RunningRay> read_;
};

}  // namespace autoscaler::slurm
