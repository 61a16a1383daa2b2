#pragma once

#include <cstdint>
#include <string>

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

// The name, or else the class, of an actor that is alive or will be. Empty if there is none. The
// detached helpers that Ray Data and Ray Train leave behind do not count.
absl::StatusOr<std::string> FindUsersActor(Client& gcs, absl::Time deadline);

// The pause between calls of GetJobs for a caller that waits for `idle_time` without a job. The GCS
// sends every job that it has ever had, so it is not asked more often than is useful.
absl::Duration PauseBetweenLooks(absl::Duration idle_time);

}  // namespace autoscaler::gcs
