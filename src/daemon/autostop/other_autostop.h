#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "status/status.h"

namespace autoscaler::daemon {

// Lets a provider's own way of ending an idle cluster show in the status and reach the webhook.
// Thread-safe.
class OtherAutostop {
 public:
  using Announcer = std::function<void(const std::string&)>;

  void SetStatus(std::optional<status::AutostopStatus> status) {
    const std::scoped_lock lock(status_mutex_);
    status_ = std::move(status);
  }
  std::optional<status::AutostopStatus> Status() const {
    const std::scoped_lock lock(status_mutex_);
    return status_;
  }

  // As OperatorsHold.
  void SetHold(std::string hold) {
    const std::scoped_lock lock(status_mutex_);
    hold_ = std::move(hold);
  }
  std::string Hold() const {
    const std::scoped_lock lock(status_mutex_);
    return hold_;
  }

  void SetAnnouncer(Announcer announcer) {
    const std::scoped_lock lock(announcer_mutex_);
    announcer_ = std::move(announcer);
  }
  // Returns once the line has been posted, or after a few seconds.
  void Announce(const std::string& line) {
    const std::scoped_lock lock(announcer_mutex_);
    if (announcer_) announcer_(line);
  }

 private:
  mutable std::mutex status_mutex_;
  std::optional<status::AutostopStatus> status_;
  std::string hold_;
  std::mutex announcer_mutex_;
  Announcer announcer_;
};

}  // namespace autoscaler::daemon
