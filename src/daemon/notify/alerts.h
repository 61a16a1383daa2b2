#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "status/status.h"

namespace autoscaler::daemon {

struct Alert {
  // Alerts of one topic are the same news.
  std::string topic;
  std::string text;
};

// Picks out of a series of statuses what an operator should be told.
class AlertFinder {
 public:
  // Failures from before `start` are old news.
  explicit AlertFinder(absl::Time start) : seen_until_(start) {}

  // Each failure once, and each lasting condition every time. Waits shorter than `long_wait` are
  // left out.
  std::vector<Alert> Find(const status::Status& status, absl::Duration long_wait);

 private:
  void AddFailures(const status::Status& status, std::vector<Alert>& alerts);

  absl::Time seen_until_;
  // Since when each pending demand, and each other condition, has been there without a break.
  std::map<std::string, absl::Time> since_;
};

}  // namespace autoscaler::daemon
