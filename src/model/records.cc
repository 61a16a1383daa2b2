#include "model/records.h"

#include <algorithm>

namespace autoscaler {

absl::string_view Name(Phase phase) {
  switch (phase) {
    case Phase::kBooting:
      return "booting";
    case Phase::kRunning:
      return "running";
    case Phase::kDraining:
      return "draining";
    case Phase::kTerminating:
      return "terminating";
  }
  return "";
}

void Records::ShiftTimes(absl::Duration by) {
  for (LaunchRecord& launch : launches) launch.requested_at += by;
  for (InstanceRecord& instance : instances) {
    instance.created_at += by;
    instance.phase_since += by;
    if (instance.drain_deadline) *instance.drain_deadline += by;
  }
  for (auto& [offering, backoff] : backoffs) {
    backoff.since += by;
    backoff.until += by;
  }
  for (auto& [offering, resources] : learned) resources.trusted_until += by;
  if (limits.tightened_at) *limits.tightened_at += by;
  if (limits.types_changed_at) *limits.types_changed_at += by;
}

absl::Time Records::LatestEvent() const {
  absl::Time latest = std::max(limits.tightened_at.value_or(absl::InfinitePast()),
                               limits.types_changed_at.value_or(absl::InfinitePast()));
  for (const LaunchRecord& launch : launches) latest = std::max(latest, launch.requested_at);
  for (const InstanceRecord& instance : instances) latest = std::max(latest, instance.phase_since);
  for (const auto& [offering, backoff] : backoffs) latest = std::max(latest, backoff.since);
  return latest;
}

}  // namespace autoscaler
