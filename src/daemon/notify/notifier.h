#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "config/cluster_config.h"
#include "daemon/executor.h"
#include "daemon/notify/alerts.h"
#include "daemon/notify/flood_gate.h"
#include "status/status.h"

namespace autoscaler::daemon {

// Carries out `notify`, on a thread of its own. Thread-safe.
class Notifier {
 public:
  // Takes AUTOSCALER_NOTIFY_WEBHOOK out of the environment, so that no child inherits it. Create it
  // before any other thread.
  explicit Notifier(const ClusterPaths& paths);

  // Hands over the config in force and the latest status, which may be null. Returns at once.
  void Poll(std::shared_ptr<const config::ClusterConfig> config,
            std::shared_ptr<const status::Status> status);

  // Posts this even if the hour's posts are used up, unless the topic is no news. Waits for the
  // first attempt, but not past the deadline.
  void Announce(Alert alert, absl::Time deadline);

  // Why the last post failed. Empty if it did not.
  std::string Error() const;

  // False if a post is still under way at the deadline. This object must then not be destroyed.
  bool Stop(absl::Time deadline) { return executor_.Stop(deadline); }

 private:
  std::string WebhookOf(const config::ClusterConfig& config) const;

  // On the executor's thread.
  void Queue(const Alert& alert, const std::string& url);
  void PostQueued(const config::ClusterConfig& config, bool is_urgent);

  const std::filesystem::path file_;
  const std::string webhook_from_environment_;

  mutable std::mutex mutex_;
  std::shared_ptr<const config::ClusterConfig> config_;
  std::string error_;
  bool is_busy_ = false;
  absl::Time polled_at_ = absl::InfinitePast();

  // For the executor's thread.
  AlertFinder finder_;
  FloodGate gate_;
  // The texts to post, by topic.
  std::map<std::string, std::string> queued_;
  std::string last_url_;
  int failures_ = 0;
  absl::Time retry_at_ = absl::InfinitePast();
  Executor executor_{1};
};

}  // namespace autoscaler::daemon
