#pragma once

#include <optional>
#include <string>

#include "absl/time/time.h"
#include "gcs/report.h"

namespace autoscaler::daemon {

// Notices Ray's own autoscaler at work, from what it leaves in the GCS every five seconds.
class OtherAutoscalerWatch {
 public:
  // `v1_status` is the value of the key __autoscaling_status.
  void Observe(const gcs::ReportStamp& stamp, const std::optional<std::string>& v1_status,
               absl::Time now);

  // A message for the user, or empty if there is no sign of another autoscaler.
  std::string Describe(absl::Time now) const;

 private:
  int64_t last_foreign_stamp_ = 0;
  absl::Time last_sign_at_ = absl::InfinitePast();
  // Set by two reports in a row. A single report may be the last of an autoscaler that has stopped.
  bool is_confirmed_ = false;
};

}  // namespace autoscaler::daemon
