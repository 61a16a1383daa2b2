#pragma once

#include <map>
#include <optional>
#include <string>

#include "autoscaler/policy.h"

// The limits that `schedules` give at a time. Times here are on the system's clock.
namespace autoscaler {

// A time of day that daylight saving skips counts as the moment of the skip, and one that it
// repeats as the first of the two.
bool IsOpen(const Schedule& schedule, absl::Time time);

// When the schedule next opens or closes. Unset if it is always open.
std::optional<absl::Time> NextChange(const Schedule& schedule, absl::Time time);

// "Mon-Fri 08:00-19:00 Europe/Berlin; gpu has min_workers 2, max_workers 8"
std::string DescribeSchedule(const Schedule& schedule);

// Sets the limits of `policy`, which has the types of `declared`, to those at `time`. A type with
// an entry in `ready_for` also gets the minimum and the spares of any moment up to that time, so
// that its nodes have booted by then.
void ApplySchedules(const Policy& declared, absl::Time time,
                    const std::map<std::string, absl::Time>& ready_for, Policy& policy);

}  // namespace autoscaler
