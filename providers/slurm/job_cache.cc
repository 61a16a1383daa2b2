#include "providers/slurm/job_cache.h"

#include <algorithm>

#include "support/clock.h"

namespace autoscaler::slurm {

JobCache::Jobs JobCache::Get(absl::Time deadline) {
  const std::unique_lock lock(mutex_, TimeLeft(deadline));
  if (!lock) return absl::DeadlineExceededError("squeue has not answered");
  const bool has_changed = has_changed_.exchange(false);
  if (!has_changed && now_() - answered_at_ < pause_) return jobs_;
  jobs_ = ask_(deadline);
  answered_at_ = now_();
  pause_ = std::min(has_changed ? kShortestPollPause : 2 * pause_, interval_);
  return jobs_;
}

}  // namespace autoscaler::slurm
