#pragma once

#include <string>

#include "autoscaler/instance.h"

namespace autoscaler {

// "queued (Priority), expected to start at 14:05 UTC on Jan 02"
inline std::string DescribeWait(const Queued& queued) {
  std::string text = "queued (" + queued.reason + ")";
  if (!queued.expected_start) return text;
  return text + absl::FormatTime(", expected to start at %H:%M UTC on %b %d",
                                 *queued.expected_start, absl::UTCTimeZone());
}

}  // namespace autoscaler
