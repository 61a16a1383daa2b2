#pragma once

#include <cstddef>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// The history is JSON lines in segments, each of which can be read alone. A segment begins with
//
//   {"history":1,"at":UNIX_MILLISECONDS,"cluster":NAME,"minimum_billed":SPAN}
//
// and soon starts again whatever was running. In each later line, "t" is the span since "at", and
// an AGO counts back from "t". Spans are in ticks. A line has only the keys that have news:
//
//   "kinds":  {NUMBER: kind}, as in work_kind.h
//   "start":  [[RUN, KIND, COUNT, AGO, WAITED], ...]
//   "end":    [[RUN, COUNT, AGO, TURNS], ...]. TURNS, 1 if left out, ran one after the other
//   "fleet":  [[AGO, WORKERS, DOLLARS_AN_HOUR, UNPRICED], ...]
//   "floor":  [[SHAPE, COUNT], ...]: the `request_resources` from now on
//   "types":  {NAME: {"spec": HASH, "resources": {...}}}: what a node of the type really had
//   "boots":  {NAME: SPAN}: how long a node of the type just took to join
//   "unseen": how many left the queue and were not seen to run; negative to correct that
//   "coarse": for how long the recorder did not look, to save space
namespace autoscaler::history {

inline constexpr int kFormat = 1;
inline constexpr absl::string_view kSegmentMark = R"({"history":)";
inline constexpr absl::Duration kTick = absl::Milliseconds(100);

// The recorder writes no faster than this, after a burst. A file that has grown to kMostBytes is
// cut to the whole segments that fit in kTrimmedBytes, which is more than a week at that rate.
inline constexpr size_t kBytesPerSecond = 36;
inline constexpr size_t kBurstBytes = size_t{1} << 20;
inline constexpr size_t kSegmentBytes = size_t{2} << 20;
inline constexpr size_t kTrimmedBytes = size_t{26} << 20;
inline constexpr size_t kMostBytes = size_t{32} << 20;
static_assert(kBytesPerSecond * 7 * 86'400 + kBurstBytes + kSegmentBytes < kTrimmedBytes);

}  // namespace autoscaler::history
