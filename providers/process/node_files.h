#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/instance.h"

namespace autoscaler::process {

// What is known of a node is in files named ID.SUFFIX, each of which appears atomically.
namespace suffix {
// The record of a node that is about to start. The start script renames it to kRecord, so a node is
// listed if and only if its script has run, even if the launching process was killed.
inline constexpr char kDraft[] = ".draft";
inline constexpr char kRecord[] = ".json";
// The record of a worker that was terminated without being killed.
inline constexpr char kSpared[] = ".spared";
// Every `ray start` has succeeded.
inline constexpr char kReady[] = ".ready";
inline constexpr char kFailed[] = ".failed";
// Ray was stopped, and the "machine" stays.
inline constexpr char kStopped[] = ".stopped";
// The output of `ray start`.
inline constexpr char kLog[] = ".log";
// The head's lock file, which makes the cluster's hosts run `ray start` one at a time.
inline constexpr char kStartLock[] = ".turn";
}  // namespace suffix

class NodeFiles {
 public:
  explicit NodeFiles(std::filesystem::path dir) : dir_(std::move(dir)) {}

  const std::filesystem::path& dir() const { return dir_; }
  std::filesystem::path Path(const std::string& id, const char* kind) const {
    return dir_ / (id + kind);
  }
  bool Has(const std::string& id, const char* kind) const;

  // The sorted ids of the nodes that have a file of this kind.
  absl::StatusOr<std::vector<std::string>> Ids(const char* kind) const;
  // The node's id, tags and hosts. NotFound if it has no record, DataLoss if the record is damaged.
  absl::StatusOr<Instance> ReadRecord(const std::string& id) const;
  absl::Status WriteDraft(const Instance& node) const;
  absl::Status Rename(const std::string& id, const char* from, const char* to) const;
  void Remove(const std::string& id, const char* kind) const;
  void RemoveAll(const std::string& id) const;

 private:
  std::filesystem::path dir_;
};

}  // namespace autoscaler::process
