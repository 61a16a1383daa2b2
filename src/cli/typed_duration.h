#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace autoscaler::cli {

// The value of a flag such as `--for 30m`: from zero up to a year.
inline absl::StatusOr<absl::Duration> ReadDurationFlag(const char* flag, const std::string& text) {
  absl::Duration duration;
  if (absl::ParseDuration(text, &duration) && duration >= absl::ZeroDuration() &&
      duration <= absl::Hours(366 * 24)) {
    return duration;
  }
  return absl::InvalidArgumentError(
      absl::StrCat(flag, " takes a time with a unit, such as 90s, 30m or 48h"));
}

}  // namespace autoscaler::cli
