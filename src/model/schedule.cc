#include "model/schedule.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace autoscaler {
namespace {

struct Window {
  absl::Time opens_at;
  absl::Time closes_at;
};

// In order, all that are open at some moment from `first` to `last`, and perhaps a few more.
std::vector<Window> WindowsOf(const Schedule& schedule, absl::Time first, absl::Time last) {
  const absl::TimeZone& zone = schedule.time_zone;
  const absl::CivilDay last_day = absl::ToCivilDay(last, zone);
  std::vector<Window> windows;
  for (absl::CivilDay day = absl::ToCivilDay(first, zone) - 1; day <= last_day; ++day) {
    if (!schedule.days[static_cast<size_t>(absl::GetWeekday(day))]) continue;
    const auto at = [&](absl::Duration since_midnight) {
      return absl::FromCivil(absl::CivilSecond(day) + absl::ToInt64Seconds(since_midnight), zone);
    };
    if (at(schedule.from) < at(schedule.to))
      windows.push_back({at(schedule.from), at(schedule.to)});
  }
  return windows;
}

// A maximum, and the schedule that has set it.
struct Maximum {
  int64_t workers = 0;
  const Schedule* set_by = nullptr;

  void Follow(std::optional<int64_t> limit, const Schedule& schedule) {
    if (limit) *this = {*limit, &schedule};
  }
  std::optional<LoweredLimit> Below(int64_t highest) const {
    if (set_by == nullptr || workers >= highest) return std::nullopt;
    return LoweredLimit{highest, set_by->name.empty() ? "outside the schedules that raise it"
                                                      : "under the schedule " + set_by->name};
  }
};

struct TypeLimits {
  int64_t min_workers = 0;
  int64_t spare_workers = 0;
  Maximum maximum;
};

struct AllLimits {
  Maximum maximum;
  // As Policy::node_types.
  std::vector<TypeLimits> types;
};

// The minimums give way to the maximums, those of later types first.
AllLimits LimitsAt(const Policy& declared, absl::Time time) {
  AllLimits limits{{declared.max_workers}};
  for (const NodeType& type : declared.node_types) {
    limits.types.push_back({type.min_workers, type.spare_workers, {type.max_workers}});
  }
  for (const Schedule& schedule : declared.schedules) {
    if (!IsOpen(schedule, time)) continue;
    limits.maximum.Follow(schedule.max_workers, schedule);
    for (const auto& [name, changes] : schedule.node_types) {
      const NodeType* type = declared.FindType(name);
      if (type == nullptr) continue;
      TypeLimits& own = limits.types[type - declared.node_types.data()];
      own.min_workers = changes.min_workers.value_or(own.min_workers);
      own.spare_workers = changes.spare_workers.value_or(own.spare_workers);
      own.maximum.Follow(changes.max_workers, schedule);
    }
  }
  int64_t room = limits.maximum.workers;
  for (TypeLimits& own : limits.types) {
    own.min_workers = std::min({own.min_workers, own.maximum.workers, room});
    own.spare_workers = std::min({own.spare_workers, own.maximum.workers, limits.maximum.workers});
    room -= own.min_workers;
  }
  return limits;
}

// Raises the limits of `now` so that the type with this index has the nodes that `later` keeps.
void PrepareFor(const AllLimits& later, size_t index, AllLimits& now) {
  const TypeLimits& coming = later.types[index];
  TypeLimits& own = now.types[index];
  const int64_t kept_before = std::max(own.min_workers, own.spare_workers);
  own.min_workers = std::max(own.min_workers, coming.min_workers);
  own.spare_workers = std::max(own.spare_workers, coming.spare_workers);
  const int64_t kept = std::max(own.min_workers, own.spare_workers);
  own.maximum.workers = std::max(own.maximum.workers, kept);
  const int64_t needed = std::min(now.maximum.workers + kept - kept_before, later.maximum.workers);
  now.maximum.workers = std::max(now.maximum.workers, needed);
}

std::string DescribeDays(std::bitset<7> days) {
  constexpr std::array kNames = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
  std::vector<std::string> runs;
  for (size_t day = 0; day < days.size(); ++day) {
    if (!days[day]) continue;
    if (day == 0 || !days[day - 1]) {
      runs.emplace_back(kNames[day]);
    } else if (day + 1 == days.size() || !days[day + 1]) {
      absl::StrAppend(&runs.back(), "-", kNames[day]);
    }
  }
  return absl::StrJoin(runs, ",");
}

std::string DescribeTimeOfDay(absl::Duration time) {
  if (time == absl::Hours(24)) return "24:00";
  return absl::FormatTime("%H:%M", absl::UnixEpoch() + time, absl::UTCTimeZone());
}

}  // namespace

bool IsOpen(const Schedule& schedule, absl::Time time) {
  return std::ranges::any_of(WindowsOf(schedule, time, time), [&](const Window& window) {
    return window.opens_at <= time && time < window.closes_at;
  });
}

std::optional<absl::Time> NextChange(const Schedule& schedule, absl::Time time) {
  // Two weeks, since daylight saving may skip one window.
  const absl::Time last = time + absl::Hours(15 * 24);
  const bool is_open = IsOpen(schedule, time);
  for (const Window& window : WindowsOf(schedule, time, last)) {
    const absl::Time edge = is_open ? window.closes_at : window.opens_at;
    if (edge > time && IsOpen(schedule, edge) != is_open) return edge;
  }
  return std::nullopt;
}

std::string DescribeSchedule(const Schedule& schedule) {
  std::string text =
      absl::StrCat(DescribeDays(schedule.days), " ", DescribeTimeOfDay(schedule.from), "-",
                   DescribeTimeOfDay(schedule.to), " ", schedule.time_zone.name());
  if (schedule.max_workers) {
    absl::StrAppend(&text, "; the cluster has max_workers ", *schedule.max_workers);
  }
  for (const auto& [name, limits] : schedule.node_types) {
    std::vector<std::string> changes;
    for (const auto& [key, count] : {std::pair("min_workers ", limits.min_workers),
                                     std::pair("max_workers ", limits.max_workers),
                                     std::pair("spare_workers ", limits.spare_workers)}) {
      if (count) changes.push_back(absl::StrCat(key, *count));
    }
    if (!changes.empty()) absl::StrAppend(&text, "; ", name, " has ", absl::StrJoin(changes, ", "));
  }
  return text;
}

void ApplySchedules(const Policy& declared, absl::Time time,
                    const std::map<std::string, absl::Time>& ready_for, Policy& policy) {
  if (declared.schedules.empty()) return;
  AllLimits limits = LimitsAt(declared, time);
  absl::Time last = time;
  for (const auto& [name, until] : ready_for) last = std::max(last, until);
  for (const Schedule& schedule : declared.schedules) {
    for (const Window& window : WindowsOf(schedule, time, last)) {
      for (const absl::Time edge : {window.opens_at, window.closes_at}) {
        if (edge <= time || edge > last) continue;
        const AllLimits later = LimitsAt(declared, edge);
        for (size_t index = 0; index < limits.types.size(); ++index) {
          const auto until = ready_for.find(declared.node_types[index].name);
          if (until != ready_for.end() && edge <= until->second) PrepareFor(later, index, limits);
        }
      }
    }
  }
  policy.max_workers = limits.maximum.workers;
  policy.lowered_limit = limits.maximum.Below(declared.max_workers);
  for (size_t index = 0; index < limits.types.size(); ++index) {
    const TypeLimits& own = limits.types[index];
    NodeType& type = policy.node_types[index];
    type.min_workers = own.min_workers;
    type.spare_workers = own.spare_workers;
    type.max_workers = own.maximum.workers;
    type.lowered_limit = own.maximum.Below(declared.node_types[index].max_workers);
  }
}

}  // namespace autoscaler
