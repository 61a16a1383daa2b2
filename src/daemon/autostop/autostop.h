#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/autostop/record.h"
#include "daemon/autostop/usage.h"
#include "daemon/executor.h"
#include "loop/loop.h"
#include "status/status.h"

namespace autoscaler::daemon {

// Carries out `autostop_minutes`. While the cluster is watched, any use or doubt starts the wait
// again. Then the loop is held, the workers are removed, and last the head. Every step begins with
// another look, so use calls the stop off for as long as the head is there.
//
// For the loop's thread. The looks and the provider's calls run on a thread of their own.
class Autostop {
 public:
  struct Hooks {
    // A line for the log and the event file. Called on the loop's thread.
    std::function<void(const std::string&)> record;
    // A line for the webhook. Called on the other thread, which it may hold up briefly.
    std::function<void(const std::string& topic, const std::string& line)> announce;
  };

  Autostop(ClusterPaths paths, Inbox& inbox, Hooks hooks);

  // Starts the next look or step, if one is due.
  void Poll(loop::Loop& loop, const loop::Environment& environment, const std::string& gcs_address);

  // While this is true, the loop must be neither stepped nor polled.
  bool HoldsLoop() const { return record_.HasBegun(); }
  // The head has been removed, and the daemon should end.
  bool IsDone() const { return record_.IsDone(); }
  // Unset without `autostop_minutes`.
  std::optional<status::AutostopStatus> Status() const;

  // False if a call is still running at the deadline. This object must then not be destroyed.
  bool Stop(absl::Time deadline) { return executor_.Stop(deadline); }

 private:
  using Stage = AutostopRecord::Stage;

  // What the other thread needs of the loop.
  struct Scene {
    std::shared_ptr<const loop::ActiveConfig> active;
    // For the operator's orders, which may change during a step.
    const loop::Environment* environment = nullptr;
    std::string gcs_address;
    // The head, and before the decision the workers too. Empty if they have no logins.
    std::vector<Instance> machines;
    AutostopRecord record;
    absl::Duration timeout;
    absl::Time launches_listed_at;
  };

  // What came of a step of the removal.
  struct Progress {
    Stage stage;
    // What is being waited for or, with kWatching, why the stop is called off.
    std::string note;
    bool has_failed = false;
  };

  void Watch(loop::Loop& loop, Scene scene);
  void OnLook(loop::Loop& loop, const absl::StatusOr<Usage>& usage, bool is_last);
  void Begin(loop::Loop& loop);
  void KeepUp(std::string reason);
  void OnProgress(const Progress& progress);
  void Save();

  // On the other thread.
  absl::StatusOr<Usage> Look(const Scene& scene);
  Progress RemoveNext(const Scene& given);
  Progress RemoveHead(const Scene& scene, const Instance& head);
  Progress Failure(const Scene& scene, const absl::Status& error) const;

  const ClusterPaths paths_;
  Inbox& inbox_;
  const Hooks hooks_;
  UsageProbe probe_;

  AutostopRecord record_;
  // Zero without `autostop_minutes`.
  absl::Duration timeout_;
  // Empty while the cluster is unused.
  std::string kept_by_ = "the daemon has only just started";
  // The last look that found the cluster unused.
  std::optional<absl::Time> unused_at_;
  absl::Duration saved_unused_for_;
  // From then on, a listing shows every machine that the loop has launched.
  std::optional<absl::Time> launches_listed_at_;
  int failures_ = 0;
  bool is_busy_ = false;
  absl::Time next_at_ = absl::InfinitePast();
  Executor executor_{1};
};

}  // namespace autoscaler::daemon
