#include <algorithm>

#include "absl/strings/str_cat.h"
#include "model/schedule.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

constexpr absl::Duration kUnmeasuredBoot = absl::Minutes(5);
constexpr absl::Duration kLongestLead = absl::Hours(6);

// How long before a window opens its nodes are launched. Boots vary, and a launch call takes time.
absl::Duration LeadTime(const State& state, const NodeType& type) {
  const auto boot = state.boot_times.find(type.name);
  if (boot == state.boot_times.end()) return kUnmeasuredBoot;
  return std::min(boot->second * 1.25 + absl::Seconds(15), kLongestLead);
}

void AnnounceWindows(Round& round, ConfigState& config) {
  std::set<std::string> open;
  for (const Schedule& schedule : config.declared.schedules) {
    if (schedule.name.empty()) continue;
    const bool is_open = IsOpen(schedule, round.now + config.wall_clock_offset);
    if (is_open) open.insert(schedule.name);
    if (is_open == config.open_schedules.contains(schedule.name)) continue;
    round.Emit({.kind = EventKind::kSchedule,
                .message = absl::StrCat("The schedule ", schedule.name,
                                        is_open ? " is in force" : " has ended")});
  }
  config.open_schedules = std::move(open);
}

}  // namespace

void FollowSchedules(Round& round, ConfigState& config) {
  AnnounceWindows(round, config);
  if (config.declared.schedules.empty()) return;
  std::map<std::string, absl::Time> on_wall_clock;
  for (const NodeType& type : config.declared.node_types) {
    absl::Time& until = config.ready_for.try_emplace(type.name, round.now).first->second;
    until = std::max(until, round.now + LeadTime(round.state, type));
    on_wall_clock[type.name] = until + config.wall_clock_offset;
  }
  ApplySchedules(config.declared, round.now + config.wall_clock_offset, on_wall_clock,
                 config.policy);
}

}  // namespace autoscaler::reconciler
