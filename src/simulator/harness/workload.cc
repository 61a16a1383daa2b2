#include "simulator/harness/workload.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "model/status_macros.h"
#include "simulator/world/cloud.h"
#include "simulator/world/fields.h"
#include "support/terminal_text.h"

namespace autoscaler::harness {
namespace {

// Limits task batches plus placement group bundles, since each takes memory of its own.
constexpr int64_t kMostSubmissions = 1'000'000;

absl::Status CheckInRange(absl::Duration time, absl::string_view what) {
  if (time <= kLongestSimulation) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(what, " is past the limit of 31 days"));
}

absl::Status CheckTypeExists(const std::string& name, const std::vector<Policy>& policies) {
  if (std::ranges::any_of(policies, [&](const Policy& policy) { return policy.FindType(name); })) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the cluster file has no node type '", Escaped(name), "'"));
}

absl::StatusOr<Arrival> ReadArrival(const Value& entry) {
  ASSIGN_OR_RETURN(world::Work work,
                   world::ReadWork(entry, {"at_seconds", "every_seconds", "times"}));
  ASSIGN_OR_RETURN(const auto at, world::ReadSeconds(entry, "at_seconds"));
  ASSIGN_OR_RETURN(const auto every, world::ReadSeconds(entry, "every_seconds"));
  ASSIGN_OR_RETURN(const auto times, world::ReadCount(entry, "times", kMostSubmissions));
  if (every.has_value() != times.has_value()) {
    return absl::InvalidArgumentError("every_seconds and times go together");
  }
  Arrival arrival{std::move(work), at.value_or(absl::ZeroDuration()),
                  every.value_or(absl::ZeroDuration()), times.value_or(1)};
  RETURN_IF_ERROR(CheckInRange(arrival.Last(), "its last arrival"));
  return arrival;
}

absl::StatusOr<Fault> ReadFault(const Value& entry, const std::vector<Policy>& policies) {
  RETURN_IF_ERROR(
      world::CheckKeys(entry, {"kind", "at_seconds", "seconds", "node_type", "offering", "count"}));
  const auto* name = std::ranges::find(kFaultNames, entry["kind"].AsString());
  if (name == kFaultNames.end()) {
    return absl::InvalidArgumentError(
        absl::StrCat("kind must be one of: ", absl::StrJoin(kFaultNames, ", ")));
  }
  Fault fault{.kind = static_cast<FaultKind>(name - kFaultNames.begin()),
              .node_type = entry["node_type"].AsString(),
              .offering = entry["offering"].AsString()};
  if (entry.Has("node_type")) RETURN_IF_ERROR(CheckTypeExists(fault.node_type, policies));
  ASSIGN_OR_RETURN(const auto at, world::ReadSeconds(entry, "at_seconds"));
  ASSIGN_OR_RETURN(const auto duration, world::ReadSeconds(entry, "seconds"));
  ASSIGN_OR_RETURN(const auto count, world::ReadCount(entry, "count", world::kMostMachines));
  const bool is_instant =
      fault.kind == FaultKind::kMachineLost || fault.kind == FaultKind::kRayDies;
  if (duration.has_value() == is_instant) {
    return absl::InvalidArgumentError(absl::StrCat(
        *name, is_instant ? " takes no seconds" : " needs seconds: how long it lasts"));
  }
  fault.at = at.value_or(absl::ZeroDuration());
  fault.duration = duration.value_or(absl::ZeroDuration());
  fault.count = count.value_or(1);
  RETURN_IF_ERROR(CheckInRange(fault.at, "at_seconds"));
  return fault;
}

absl::StatusOr<TypeTraits> ReadTraits(const Value& entry) {
  RETURN_IF_ERROR(world::CheckKeys(entry, {"boot_seconds", "capacity", "resources"}));
  TypeTraits traits;
  ASSIGN_OR_RETURN(traits.boot_time, world::ReadSeconds(entry, "boot_seconds"));
  ASSIGN_OR_RETURN(traits.capacity, world::ReadCount(entry, "capacity", world::kMostMachines));
  ASSIGN_OR_RETURN(traits.resources, world::ReadResources(entry["resources"]));
  return traits;
}

template <typename Item, typename Reader>
absl::Status ReadList(const Value& file, absl::string_view key, const Reader& read,
                      std::vector<Item>& items) {
  if (!file[key].IsNull() && !file[key].IsList()) {
    return absl::InvalidArgumentError(
        absl::StrCat(key, " must be a list: start each entry with '- '"));
  }
  for (const Value& entry : file[key].AsList()) {
    absl::StatusOr<Item> item = read(entry);
    RETURN_IF_ERROR(WithContext(item.status(), absl::StrCat(key, "[", items.size(), "]")));
    items.push_back(*std::move(item));
  }
  return absl::OkStatus();
}

absl::Status ReadNodeTypes(const Value& types, const std::vector<Policy>& policies,
                           Workload& workload) {
  if (!types.IsNull() && !types.IsMap()) {
    return absl::InvalidArgumentError("node_types must be a map, by the name of the type");
  }
  for (const auto& [name, entry] : types.AsMap()) {
    absl::StatusOr<TypeTraits> traits = ReadTraits(entry);
    RETURN_IF_ERROR(WithContext(traits.status(), "node_types." + name));
    RETURN_IF_ERROR(WithContext(CheckTypeExists(name, policies), "node_types"));
    workload.node_types[name] = *std::move(traits);
  }
  return absl::OkStatus();
}

// A time without an offset is in the time zone of the first schedule, and the default is a Monday.
absl::StatusOr<absl::Time> ReadStart(const Value& text, const std::vector<Policy>& policies) {
  absl::TimeZone zone;
  for (const Policy& policy : std::views::reverse(policies)) {
    const auto first = std::ranges::find_if(
        policy.schedules, [](const Schedule& schedule) { return !schedule.name.empty(); });
    if (first != policy.schedules.end()) zone = first->time_zone;
  }
  if (text.IsNull()) return absl::FromCivil(absl::CivilDay(2024, 1, 1), zone);
  const std::string typed = absl::StrReplaceAll(text.AsString(), {{" ", "T"}});
  for (const char* format :
       {"%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S", absl::RFC3339_full}) {
    absl::Time time;
    if (absl::ParseTime(format, typed, zone, &time, nullptr) && time >= absl::UnixEpoch() &&
        time != absl::InfiniteFuture()) {
      return time;
    }
  }
  return absl::InvalidArgumentError("starts_at must be a date and time, such as 2027-03-26 07:30");
}

absl::Status CheckSize(const std::vector<Arrival>& arrivals) {
  if (arrivals.empty()) {
    return absl::InvalidArgumentError("there is no work: list some tasks, actors or groups");
  }
  int64_t submissions = 0;
  for (const Arrival& arrival : arrivals) {
    const world::Work& work = arrival.work;
    submissions += arrival.times * (1 + work.count * std::ssize(work.bundles));
  }
  if (submissions <= kMostSubmissions) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("work has ", submissions, " arrivals and bundles; the limit is ",
                   kMostSubmissions, ". Submit more tasks at a time"));
}

}  // namespace

absl::StatusOr<Workload> ReadWorkload(const Value& file, const std::vector<Policy>& policies) {
  RETURN_IF_ERROR(
      world::CheckKeys(file, {"work", "faults", "boot_seconds", "minimum_billed_seconds",
                              "node_types", "until_seconds", "seed", "starts_at"}));
  Workload workload;
  RETURN_IF_ERROR(ReadList(file, "work", ReadArrival, workload.arrivals));
  RETURN_IF_ERROR(CheckSize(workload.arrivals));
  const auto read_fault = [&](const Value& entry) { return ReadFault(entry, policies); };
  RETURN_IF_ERROR(ReadList(file, "faults", read_fault, workload.faults));
  RETURN_IF_ERROR(ReadNodeTypes(file["node_types"], policies, workload));
  ASSIGN_OR_RETURN(const auto boot_time, world::ReadSeconds(file, "boot_seconds"));
  workload.boot_time = boot_time.value_or(workload.boot_time);
  ASSIGN_OR_RETURN(const auto minimum, world::ReadSeconds(file, "minimum_billed_seconds"));
  workload.minimum_billed_time = minimum.value_or(workload.minimum_billed_time);
  ASSIGN_OR_RETURN(workload.until, world::ReadSeconds(file, "until_seconds"));
  if (workload.until) RETURN_IF_ERROR(CheckInRange(*workload.until, "until_seconds"));
  ASSIGN_OR_RETURN(const auto seed,
                   world::ReadCount(file, "seed", std::numeric_limits<int64_t>::max()));
  workload.seed = seed.value_or(1);
  ASSIGN_OR_RETURN(workload.starts_at, ReadStart(file["starts_at"], policies));
  return workload;
}

}  // namespace autoscaler::harness
