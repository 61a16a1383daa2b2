#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/policy.h"
#include "simulator/harness/rig/fault.h"
#include "simulator/world/work.h"

namespace autoscaler::harness {

inline constexpr absl::Duration kLongestSimulation = absl::Hours(31 * 24);

// Work that is submitted `times` times: first at `at`, then at intervals of `every`.
struct Arrival {
  world::Work work;
  absl::Duration at;
  absl::Duration every;
  int64_t times = 1;

  absl::Duration Last() const { return at + every * (times - 1); }
};

// A call of `request_resources`, which replaces the one before.
struct ResourceRequest {
  absl::Duration at;
  std::vector<Request> bundles;
};

// What the cloud is like for one node type.
struct TypeTraits {
  std::optional<absl::Duration> boot_time;
  std::optional<int64_t> capacity;
  // For a type that does not declare them.
  Resources resources;
};

// A workload file; docs/simulation.md describes it.
struct Workload {
  std::vector<Arrival> arrivals;
  std::vector<Fault> faults;
  std::vector<ResourceRequest> requests;
  absl::Duration boot_time = absl::Seconds(60);
  absl::Duration minimum_billed_time = absl::Seconds(60);
  std::map<std::string, TypeTraits> node_types;
  std::optional<absl::Duration> until;
  uint64_t seed = 1;
  // The date and time at which it begins, for `schedules`.
  absl::Time starts_at = absl::UnixEpoch();
  // See DriverOptions.
  absl::Duration poll_interval = absl::Seconds(1);
};

// InvalidArgument names the entry and the key at fault. Any node type that it mentions must be in
// one of `policies`.
absl::StatusOr<Workload> ReadWorkload(const Value& file, const std::vector<Policy>& policies);

}  // namespace autoscaler::harness
