#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/time/time.h"

namespace autoscaler::daemon {

using Job = std::function<void()>;

// Runs jobs in order on a bounded number of threads, which it starts as they are needed.
class Executor {
 public:
  explicit Executor(size_t max_threads) : max_threads_(max_threads) {}
  ~Executor() { Stop(absl::InfiniteFuture()); }

  void Submit(Job job);
  // Also waits for the job's end, but only until the deadline. The job may then still run later.
  void SubmitAndWait(Job job, absl::Time deadline);
  // Drops the jobs that have not begun. False if some are still running at the deadline.
  bool Stop(absl::Time deadline);

 private:
  void Work();

  const size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> queue_;
  size_t busy_ = 0;
  bool stopping_ = false;
  // Last, so that they are joined before the rest is destroyed.
  std::vector<std::jthread> threads_;
};

// Hands results from any thread to the one that owns the state.
class Inbox {
 public:
  void Post(Job job);
  // Runs all posted jobs. If there are none, waits for one until the deadline.
  void RunPosted(absl::Time deadline);

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::vector<Job> jobs_;
};

}  // namespace autoscaler::daemon
