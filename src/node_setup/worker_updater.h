#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "node_setup/setup.h"

namespace autoscaler::node_setup {

struct WorkerJob {
  Access access;
  const Policy& policy;
  Provider& provider;
  const Instance& worker;
  const Instance& head;
  std::stop_token stop;
  // The token that the GCS wants, or "" if it wants none. If unset, the worker's own settings
  // apply.
  std::optional<std::string> auth_token;
};

// Sets up and updates workers over SSH for the daemon. Thread-safe.
class WorkerUpdater {
 public:
  // Sets a worker up, as far as that is still needed, and starts Ray on it.
  absl::Status Start(const WorkerJob& job);

  // Brings a worker on which Ray runs in line with the config: files and setup commands, but never
  // a restart. It is cheap when nothing has changed. A setup that failed is not tried again until
  // the config changes, and a failed copy not for a minute.
  absl::Status Update(const WorkerJob& job);

 private:
  // What this process has done to one worker. Kept because listings may show new tags late.
  struct WorkerState {
    std::mutex busy;
    Tags tags;
    std::string failed_setup;
    absl::Time next_copy_at = absl::InfinitePast();
    // Guarded by WorkerUpdater::mutex_.
    absl::Time used_at;
  };

  std::shared_ptr<WorkerState> StateOf(const WorkerJob& job);
  absl::StatusOr<Version> CurrentVersion(const WorkerJob& job, const Recipe& recipe,
                                         absl::Duration max_age);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<WorkerState>> memories_;
  absl::Time tidied_at_ = absl::InfinitePast();

  std::mutex contents_mutex_;
  std::string fingerprint_;
  std::string contents_upload_;
  absl::Time fingerprinted_at_ = absl::InfinitePast();
  ContentHashes contents_;
};

}  // namespace autoscaler::node_setup
