#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "support/cluster_paths.h"

namespace autoscaler::daemon {

// How far autostop has come. It is saved before each step that removes anything.
struct AutostopRecord {
  enum class Stage : uint8_t { kWatching, kRemovingWorkers, kRemovingHead, kDone };

  Stage stage = Stage::kWatching;
  // For how long a daemon has seen the cluster unused. Time without a daemon does not count.
  absl::Duration unused_for;
  // Usage::stamp during that time.
  std::string stamp;
  std::string head_id;
  // Of the daemon's machine. A record from before a reboot is about an earlier life of the cluster.
  std::string boot_id;

  bool HasBegun() const { return stage != Stage::kWatching; }
  bool IsDone() const { return stage == Stage::kDone; }
};

// An empty record if the file is missing, damaged or from a later release.
AutostopRecord LoadAutostopRecord(const ClusterPaths& paths);
absl::Status SaveAutostopRecord(const ClusterPaths& paths, const AutostopRecord& record);
void DropAutostopRecord(const ClusterPaths& paths);

// A file that `up` writes for a daemon on this machine, to start the wait again.
std::filesystem::path LocalUseMark(const ClusterPaths& paths);

}  // namespace autoscaler::daemon
