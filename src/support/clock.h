#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>

#include "absl/time/time.h"

// The clock of every absl::Time in memory, deadlines included. It starts out equal to the system's
// clock, ignores that clock's steps, and goes on while the machine is suspended. A time that is
// stored, sent or shown goes through ToWall, and one that is read through FromWall.
namespace autoscaler {

namespace clock_internal {

inline absl::Duration Read(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return absl::DurationFromTimespec(time);
}

inline absl::Duration BootedAt() { return Read(CLOCK_REALTIME) - Read(CLOCK_BOOTTIME); }

inline absl::Duration FirstBootedAt() {
  static const absl::Duration first = BootedAt();
  return first;
}

}  // namespace clock_internal

inline absl::Time SteadyNow() {
  const absl::Duration booted_at = clock_internal::FirstBootedAt();
  return absl::UnixEpoch() + booted_at + clock_internal::Read(CLOCK_BOOTTIME);
}

// How far the system's clock has been stepped since this process started, to within a second. It
// stays exactly the same between steps, so that one time always converts alike.
inline absl::Duration ClockSteps() {
  static std::atomic<int64_t> known_ms = 0;
  const absl::Duration first = clock_internal::FirstBootedAt();
  const auto is_known = [&](absl::Duration steps) {
    return absl::AbsDuration(steps - absl::Milliseconds(known_ms.load())) < absl::Seconds(1);
  };
  // A thread that was held up between the two clocks sees a step too, but not twice.
  if (!is_known(clock_internal::BootedAt() - first)) {
    const absl::Duration steps = clock_internal::BootedAt() - first;
    if (!is_known(steps)) known_ms = absl::ToInt64Milliseconds(steps);
  }
  return absl::Milliseconds(known_ms.load());
}

inline absl::Time ToWall(absl::Time time) { return time + ClockSteps(); }
inline absl::Time FromWall(absl::Time time) { return time - ClockSteps(); }
inline absl::Time WallNow() { return ToWall(SteadyNow()); }

// For gRPC, which takes a deadline on the system's clock and then keeps it on a steady one.
inline std::chrono::system_clock::time_point ToGrpcDeadline(absl::Time deadline) {
  return absl::ToChronoTime(ToWall(deadline));
}

// For the standard library's waits: the time left, up to a day.
inline std::chrono::nanoseconds TimeLeft(absl::Time deadline) {
  return absl::ToChronoNanoseconds(std::min(deadline - SteadyNow(), absl::Hours(24)));
}

}  // namespace autoscaler
