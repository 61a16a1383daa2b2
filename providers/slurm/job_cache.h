#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "providers/slurm/jobs.h"

namespace autoscaler::slurm {

// The shortest time between two calls of squeue, unless we have submitted or cancelled a job.
inline constexpr absl::Duration kShortestPollPause = absl::Seconds(2);

// Keeps the controller from being asked often, however often it is listed. The pauses double from
// kShortestPollPause after each change of ours, up to `interval`. Errors are kept as answers are.
class JobCache {
 public:
  using Jobs = absl::StatusOr<std::vector<Job>>;

  JobCache(absl::Duration interval, std::function<Jobs(absl::Time deadline)> ask,
           std::function<absl::Time()> now)
      : interval_(interval), ask_(std::move(ask)), now_(std::move(now)) {}

  Jobs Get(absl::Time deadline);
  // The next Get asks the controller.
  void NoteChange() { has_changed_ = true; }

 private:
  const absl::Duration interval_;
  const std::function<Jobs(absl::Time)> ask_;
  const std::function<absl::Time()> now_;
  std::atomic<bool> has_changed_ = true;

  std::timed_mutex mutex_;
  Jobs jobs_;
  absl::Time answered_at_;
  absl::Duration pause_;
};

}  // namespace autoscaler::slurm
