#pragma once

#include <atomic>
#include <optional>

#include "daemon/executor.h"
#include "history/recorder.h"
#include "support/cluster_paths.h"
#include "support/process_lock.h"

namespace autoscaler::daemon {

// Records the cluster's history in its state folder. A slow or full disk costs only a gap in it.
// A dry run records while no other daemon does. For the loop's thread.
class HistoryKeeper {
 public:
  HistoryKeeper(ClusterPaths paths, bool dry_run) : paths_(std::move(paths)), dry_run_(dry_run) {}

  void Observe(const reconciler::State& state, absl::Time now);
  // Writes the last lines. False if that is still under way at the deadline.
  bool Stop(absl::Time deadline);

 private:
  void WriteSoon(std::string lines);
  absl::Status Write(const std::string& lines);

  const ClusterPaths paths_;
  const bool dry_run_;
  history::Recorder recorder_;
  absl::Time started_over_at_ = absl::InfinitePast();
  // Lines were lost, so that only those of a new segment may follow.
  std::atomic<bool> has_failed_ = false;
  // For the writer's thread.
  std::optional<ProcessLock> lock_;
  bool has_warned_ = false;
  Executor writer_{1};
};

}  // namespace autoscaler::daemon
