#include "daemon/executor.h"

#include <algorithm>
#include <future>
#include <memory>
#include <utility>

#include "support/clock.h"

namespace autoscaler::daemon {
void Executor::Submit(Job job) {
  const std::scoped_lock lock(mutex_);
  if (stopping_) return;
  queue_.push_back(std::move(job));
  if (busy_ + queue_.size() > threads_.size() && threads_.size() < max_threads_) {
    threads_.emplace_back([this] { Work(); });
  }
  changed_.notify_one();
}

void Executor::SubmitAndWait(Job job, absl::Time deadline) {
  const auto done = std::make_shared<std::promise<void>>();
  const std::future<void> ending = done->get_future();
  Submit([done, job = std::move(job)] {
    job();
    done->set_value();
  });
  ending.wait_for(TimeLeft(deadline));
}

bool Executor::Stop(absl::Time deadline) {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  queue_.clear();
  changed_.notify_all();
  return changed_.wait_for(lock, TimeLeft(deadline), [&] { return busy_ == 0; });
}

void Executor::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return stopping_ || !queue_.empty(); });
    if (stopping_) break;
    Job job = std::move(queue_.front());
    queue_.pop_front();
    ++busy_;
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    --busy_;
  }
  changed_.notify_all();
}

void Inbox::Post(Job job) {
  const std::scoped_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  posted_.notify_one();
}

void Inbox::RunPosted(absl::Time deadline) {
  std::unique_lock lock(mutex_);
  posted_.wait_for(lock, TimeLeft(deadline), [&] { return !jobs_.empty(); });
  const std::vector<Job> jobs = std::exchange(jobs_, {});
  lock.unlock();
  for (const Job& job : jobs) job();
}

}  // namespace autoscaler::daemon
