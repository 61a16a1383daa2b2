#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "gcs/client.h"

namespace autoscaler::gcs {

// Users' jobs. The drivers that Ray starts for itself, such as the dashboard's, are left out.
struct Jobs {
  // A driver is connected, or a job of `ray job submit` has not finished. Such a job has no driver
  // while its runtime environment is installed, or before its command calls `ray.init()`.
  bool any_alive = false;
  // When the last driver ended, in milliseconds since 1970 by the GCS's clock. Zero if none has.
  uint64_t last_end_ms = 0;
};

absl::StatusOr<Jobs> GetJobs(Client& gcs, absl::Time deadline);

}  // namespace autoscaler::gcs
