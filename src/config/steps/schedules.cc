#include "config/steps/schedules.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "config/steps/node_types.h"
#include "config/steps/spelling.h"

namespace autoscaler::config {
namespace {

constexpr char kSchedules[] = "schedules";
constexpr size_t kMostSchedules = 100;

// From Monday. A day is written as at least the first three letters of its name.
std::optional<size_t> ReadDay(absl::string_view text) {
  constexpr auto kDays = std::to_array<absl::string_view>(
      {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
  text = absl::StripAsciiWhitespace(text);
  for (size_t day = 0; day < kDays.size() && text.size() >= 3; ++day) {
    if (absl::StartsWithIgnoreCase(kDays[day], text)) return day;
  }
  return std::nullopt;
}

// "mon-fri", "sat, sun", or a list of such.
std::optional<std::bitset<7>> ReadDays(const Value& value) {
  if (value.IsNull()) return Schedule().days;
  const std::string text = absl::StrReplaceAll(
      value.IsList() ? absl::StrJoin(value.AsStrings(), ",") : value.AsString(), {{"\u2013", "-"}});
  std::bitset<7> days;
  for (const absl::string_view part : absl::StrSplit(text, ',')) {
    const std::vector<absl::string_view> ends = absl::StrSplit(part, '-');
    const std::optional<size_t> first = ReadDay(ends.front());
    const std::optional<size_t> last = ReadDay(ends.back());
    if (!first || !last || ends.size() > 2) return std::nullopt;
    for (size_t day = *first; day != *last; day = (day + 1) % days.size()) days.set(day);
    days.set(*last);
  }
  return days;
}

// Since midnight.
std::optional<absl::Duration> ReadTimeOfDay(const Value& value) {
  if (value.IsNull()) return absl::ZeroDuration();
  if (value == "24:00") return absl::Hours(24);
  for (const char* format : {"%H:%M", "%H:%M:%S"}) {
    absl::Time time;
    if (absl::ParseTime(format, value.AsString(), &time, nullptr) &&
        absl::AbsDuration(time - absl::UnixEpoch()) < absl::Hours(24)) {
      return time - absl::UnixEpoch();
    }
  }
  return std::nullopt;
}

// Not a path, and not "localtime", which would differ between this machine and the head.
std::optional<absl::TimeZone> ReadTimeZone(const std::string& name) {
  const auto is_usual = [](char letter) {
    return absl::ascii_isalnum(letter) || absl::StrContains("/_+-", letter);
  };
  absl::TimeZone zone;
  const bool is_name =
      !name.empty() && absl::ascii_isupper(name[0]) && std::ranges::all_of(name, is_usual);
  return is_name && absl::LoadTimeZone(name, &zone) ? std::optional(zone) : std::nullopt;
}

std::optional<int64_t> CountIn(const Value& section, const char* key) {
  return section.Has(key) ? std::optional(section[key].AsInt()) : std::nullopt;
}

void CheckWindow(const Value& entry, const KeyPath& path, Problems& problems) {
  const std::string zone = entry["time_zone"].AsString();
  if (!ReadTimeZone(zone) && !problems.InDoubt(path / "time_zone")) {
    problems.Error(
        path / "time_zone",
        zone.empty() ? "is missing" : Quoted(zone) + " is not a time zone that this machine knows",
        "Write a name such as Europe/Berlin or UTC; names need the package tzdata");
  }
  if (!ReadDays(entry["days"])) {
    problems.Error(path / "days", "is not days of the week", "Write mon-fri, or [sat, sun]");
  }
  for (const char* key : {"from", "to"}) {
    if (!ReadTimeOfDay(entry[key])) {
      problems.Error(path / key, Quoted(entry[key].AsString()) + " is not a time of day",
                     "Write hours and minutes from 00:00 to 24:00, such as 08:00 or 17:30");
    }
  }
}

// `limits` is a node type, or what a schedule says of it.
void CheckKeptWorkers(const Value& limits, const char* key, int64_t most, const KeyPath& path,
                      Problems& problems) {
  if (limits[key].AsInt() <= most) return;
  problems.Error(path / key,
                 absl::StrCat(limits[key].AsInt(), " is above the type's max_workers, ", most),
                 "Lower it, or raise max_workers");
}

void CheckLimits(const Value& config, const Value& entry, const KeyPath& path, Problems& problems) {
  const Value& types = config[kNodeTypes];
  const int64_t cluster_max = entry["max_workers"].AsInt(config["max_workers"].AsInt());
  int64_t least = 0;
  for (const auto& [name, limits] : entry["node_types"].AsMap()) {
    const KeyPath at = path / "node_types" / name;
    if (!types.Has(name)) {
      std::vector<std::string> names;
      for (const auto& [known, type] : types.AsMap()) names.push_back(known);
      problems.Error(at, "is not in available_node_types", SuggestAmong(name, names));
      continue;
    }
    const int64_t most = limits["max_workers"].AsInt(types[name]["max_workers"].AsInt());
    CheckKeptWorkers(limits, "min_workers", most, at, problems);
    CheckKeptWorkers(limits, "spare_workers", most, at, problems);
    least += limits["min_workers"].AsInt();
    if (limits["max_workers"].AsInt() > cluster_max) {
      problems.Warn(at / "max_workers",
                    absl::StrCat("is out of reach: the cluster's max_workers is ", cluster_max),
                    "Give the schedule a max_workers of its own");
    }
  }
  if (least > cluster_max) {
    problems.Error(path,
                   absl::StrCat("has min_workers of ", least,
                                " in all, above the cluster's max_workers, ", cluster_max),
                   "Give the schedule a higher max_workers, or lower a min_workers");
  }
  int64_t most = 0;
  for (const auto& [name, type] : types.AsMap()) {
    most += entry["node_types"][name]["max_workers"].AsInt(type["max_workers"].AsInt());
  }
  if (cluster_max > std::max(most, config["max_workers"].AsInt())) {
    problems.Warn(path / "max_workers",
                  absl::StrCat("is out of reach: the node types allow ", most, " workers together"),
                  "Raise their max_workers under the schedule's node_types");
  }
  if (!entry.Has("max_workers") && entry["node_types"].AsMap().empty()) {
    problems.Warn(path, "changes nothing", "Give it node_types, or a max_workers");
  }
}

Schedule MakeSchedule(const std::string& name, const Value& entry) {
  Schedule schedule{
      .name = name,
      .time_zone = ReadTimeZone(entry["time_zone"].AsString()).value_or(absl::UTCTimeZone()),
      .days = ReadDays(entry["days"]).value_or(0),
      .from = ReadTimeOfDay(entry["from"]).value_or(absl::ZeroDuration()),
      .to = ReadTimeOfDay(entry["to"]).value_or(absl::ZeroDuration()),
      .max_workers = CountIn(entry, "max_workers")};
  while (schedule.to <= schedule.from) schedule.to += absl::Hours(24);
  for (const auto& [type, limits] : entry["node_types"].AsMap()) {
    schedule.node_types[type] = {CountIn(limits, "min_workers"), CountIn(limits, "max_workers"),
                                 CountIn(limits, "spare_workers")};
  }
  return schedule;
}

}  // namespace

void CheckSparesAndSchedules(const Value& config, Problems& problems) {
  for (const auto& [name, type] : config[kNodeTypes].AsMap()) {
    if (problems.InDoubt(TypePath(name, "max_workers"))) continue;
    CheckKeptWorkers(type, "spare_workers", type["max_workers"].AsInt(), {kNodeTypes, name},
                     problems);
  }
  if (config[kSchedules].AsMap().size() > kMostSchedules) {
    return problems.Error({kSchedules}, absl::StrCat("has more than ", kMostSchedules, " entries"),
                          "Join those that differ only in their days");
  }
  for (const auto& [name, entry] : config[kSchedules].AsMap()) {
    CheckWindow(entry, {kSchedules, name}, problems);
    CheckLimits(config, entry, {kSchedules, name}, problems);
  }
}

void AddSchedules(const Value& config, Policy& policy) {
  if (config[kSchedules].AsMap().empty()) return;
  Schedule usual{.max_workers = policy.max_workers};
  for (const NodeType& type : policy.node_types) {
    usual.node_types[type.name].max_workers = type.max_workers;
  }
  policy.schedules.push_back(std::move(usual));
  for (const auto& [name, entry] : config[kSchedules].AsMap()) {
    const Schedule& schedule = policy.schedules.emplace_back(MakeSchedule(name, entry));
    policy.max_workers = std::max(policy.max_workers, schedule.max_workers.value_or(0));
    for (NodeType& type : policy.node_types) {
      const auto limits = schedule.node_types.find(type.name);
      if (limits == schedule.node_types.end()) continue;
      type.max_workers = std::max(type.max_workers, limits->second.max_workers.value_or(0));
    }
  }
}

}  // namespace autoscaler::config
