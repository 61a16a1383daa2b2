#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace autoscaler::cli {

inline constexpr absl::Duration kYear = absl::Hours(366 * 24);

// The value of a flag such as `--for 30m`: from zero up to `longest`.
inline absl::StatusOr<absl::Duration> ReadDurationFlag(const char* flag, const std::string& text,
                                                       absl::Duration longest = kYear) {
  absl::Duration duration;
  if (absl::ParseDuration(text, &duration) && duration >= absl::ZeroDuration() &&
      duration <= longest) {
    return duration;
  }
  return absl::InvalidArgumentError(
      absl::StrCat(flag, " takes a time with a unit, such as 90s, 30m or 48h"));
}

}  // namespace autoscaler::cli
