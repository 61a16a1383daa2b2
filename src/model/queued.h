#pragma once

#include <string>

#include "autoscaler/instance.h"

namespace autoscaler {

// "queued (Priority), expected to start at 14:05 UTC on Jan 02". `wall_clock_offset` is what the
// system's clock is ahead of the steady one.
inline std::string DescribeWait(const Queued& queued, absl::Duration wall_clock_offset) {
  std::string text = "queued (" + queued.reason + ")";
  if (!queued.expected_start) return text;
  return text + absl::FormatTime(", expected to start at %H:%M UTC on %b %d",
                                 *queued.expected_start + wall_clock_offset, absl::UTCTimeZone());
}

}  // namespace autoscaler
