#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace autoscaler::harness {

// docs/simulation.md describes each.
enum class FaultKind : uint8_t {
  kSoldOut,
  kQuota,
  kNeverJoins,
  kSlowBoot,
  kPreemption,
  kInterruption,
  kMachineLost,
  kRayDies,
  kRayRestarts,
  kHeadRestarts,
  kGcsDown,
  kProviderDown,
  kFlakyCalls,
  kDiskFull,
  kDaemonKilled,
  kStateLost,
  kClockSetBack,
  kSuspended,
  kClockSetForward,
};

// In the order of FaultKind.
inline constexpr auto kFaultNames = std::to_array<absl::string_view>(
    {"sold_out", "quota", "never_joins", "slow_boot", "preemption", "interruption", "machine_lost",
     "ray_dies", "ray_restarts", "head_restarts", "gcs_down", "provider_down", "flaky_calls",
     "disk_full", "daemon_killed", "state_lost", "clock_set_back", "suspended",
     "clock_set_forward"});

struct Fault {
  FaultKind kind = FaultKind::kSoldOut;
  absl::Duration at;
  // How long the fault lasts; for a preemption or an interruption, the warning before the machine
  // is taken away.
  absl::Duration duration;
  // Empty for every type.
  std::string node_type;
  // How many workers it strikes, for the kinds that strike workers.
  int64_t count = 1;
  // A pattern for the offerings of a family, such as "*/spot". Empty for all.
  std::string offering;
};

}  // namespace autoscaler::harness
