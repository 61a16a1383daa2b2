#include "store/state_file.h"

#include <cmath>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::store {
namespace {

constexpr int kFormatVersion = 2;

// No fractions are stored, so that what is read is written again byte for byte and
// the checksum can be compared.
constexpr double kMillionths = 1e6;

Value Write(absl::Time time) { return absl::ToUnixMicros(time); }
absl::Time ReadTime(const Value& value) { return absl::FromUnixMicros(value.AsInt()); }

template <typename Enum>
Enum ReadName(const Value& value, Enum last) {
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (Name(static_cast<Enum>(i)) == value.AsString()) return static_cast<Enum>(i);
  }
  return Enum{};
}

// Sets the keys of `launched_as` in a record.
Value With(Value value, const LaunchedAs& launched_as) {
  value.Set("spec", launched_as.spec_hash);
  if (launched_as.price_per_hour) {
    value.Set("price_millionths", std::llround(*launched_as.price_per_hour * kMillionths));
  }
  return value;
}

bool IsFormat1(const Value& record) { return record.Has("fingerprint"); }

LaunchedAs ReadLaunchedAs(const Value& value) {
  if (IsFormat1(value)) return {Format1Spec(static_cast<uint64_t>(value["fingerprint"].AsInt()))};
  LaunchedAs launched_as{value["spec"].AsString()};
  if (value.Has("price_millionths")) {
    launched_as.price_per_hour = value["price_millionths"].AsDouble() / kMillionths;
  }
  return launched_as;
}

Value Write(const LaunchRecord& launch) {
  return With(Value::Map{{"request_id", launch.request_id},
                         {"node_type", launch.node_type},
                         {"count", launch.count},
                         {"requested_us", Write(launch.requested_at)},
                         {"reason", launch.reason},
                         {"abandoned", launch.abandoned}},
              launch.launched_as);
}

LaunchRecord ReadLaunch(const Value& value) {
  return {.request_id = value["request_id"].AsString(),
          .node_type = value["node_type"].AsString(),
          .count = value["count"].AsInt(),
          .requested_at = ReadTime(value["requested_us"]),
          .reason = value["reason"].AsString(),
          .launched_as = ReadLaunchedAs(value),
          // The call would have other tags now, and EC2 refuses a token whose request has changed.
          .abandoned = IsFormat1(value) || value["abandoned"].AsBool()};
}

Value Write(const InstanceRecord& instance) {
  Value value = Value::Map{{"id", instance.id},
                           {"node_type", instance.node_type},
                           {"request_id", instance.request_id},
                           {"phase", Name(instance.phase)},
                           {"created_us", Write(instance.created_at)},
                           {"phase_us", Write(instance.phase_since)}};
  if (instance.cause != ExitCause::kNone) {
    value.Set("cause", Name(instance.cause));
    value.Set("reason", instance.reason);
  }
  if (instance.drain_deadline) value.Set("drain_deadline_us", Write(*instance.drain_deadline));
  if (instance.held_by_breaker) value.Set("held_by_breaker", true);
  return With(std::move(value), instance.launched_as);
}

InstanceRecord ReadInstance(const Value& value) {
  InstanceRecord instance{.id = value["id"].AsString(),
                          .node_type = value["node_type"].AsString(),
                          .request_id = value["request_id"].AsString(),
                          .phase = ReadName(value["phase"], Phase::kTerminating),
                          .created_at = ReadTime(value["created_us"]),
                          .phase_since = ReadTime(value["phase_us"]),
                          .launched_as = ReadLaunchedAs(value),
                          .cause = ReadName(value["cause"], ExitCause::kBootFailed),
                          .reason = value["reason"].AsString(),
                          .held_by_breaker = value["held_by_breaker"].AsBool()};
  if (value.Has("drain_deadline_us"))
    instance.drain_deadline = ReadTime(value["drain_deadline_us"]);
  return instance;
}

Value Write(const BackOff& back_off) {
  return Value::Map{{"since_us", Write(back_off.since)},
                    {"until_us", Write(back_off.until)},
                    {"failures", back_off.failures},
                    {"reason", back_off.reason}};
}

BackOff ReadBackOff(const Value& value) {
  return {.since = ReadTime(value["since_us"]),
          .until = ReadTime(value["until_us"]),
          .failures = static_cast<int>(value["failures"].AsInt()),
          .reason = value["reason"].AsString()};
}

Value Write(const Resources& resources) {
  Value::Map ticks;
  for (const auto& [name, amount] : resources) ticks.emplace_back(name.text(), amount.ticks());
  return ticks;
}

Resources ReadResources(const Value& value) {
  Resources resources;
  for (const auto& [name, ticks] : value.AsMap())
    resources.Set(name, Amount::FromTicks(ticks.AsInt()));
  return resources;
}

Value Write(const LearnedResources& learned) {
  return Value::Map{{"spec", learned.spec_hash},
                    {"ten_thousandths", Write(learned.resources)},
                    {"most_ten_thousandths", Write(learned.most)},
                    {"trusted_until_us", Write(learned.trusted_until)},
                    {"retries", learned.retries},
                    {"labels", ToValue(learned.labels)}};
}

LearnedResources ReadLearned(const Value& value) {
  Labels labels;
  for (const auto& [key, label] : value["labels"].AsMap()) labels[key] = label.AsString();
  return {
      .spec_hash = ReadLaunchedAs(value).spec_hash,
      .resources = ReadResources(value["ten_thousandths"]),
      .most = ReadResources(value[IsFormat1(value) ? "ten_thousandths" : "most_ten_thousandths"]),
      .trusted_until = ReadTime(value["trusted_until_us"]),
      .retries = static_cast<int>(value["retries"].AsInt()),
      .labels = labels};
}

Value Write(const Limits& limits) {
  Value value =
      Value::Map{{"max_workers", limits.max_workers},
                 {"of_types", Value::Map(limits.of_types.begin(), limits.of_types.end())}};
  if (limits.tightened_at) value.Set("tightened_us", Write(*limits.tightened_at));
  return value;
}

Limits ReadLimits(const Value& value) {
  Limits limits{.max_workers = value["max_workers"].AsInt()};
  for (const auto& [type, limit] : value["of_types"].AsMap()) limits.of_types[type] = limit.AsInt();
  if (value.Has("tightened_us")) limits.tightened_at = ReadTime(value["tightened_us"]);
  return limits;
}

Value Write(const Records& records) {
  Value value = Value::Map{{"ray_session", records.ray_session},
                           {"spend_millionths", static_cast<int64_t>(records.spend * kMillionths)}};
  for (const LaunchRecord& launch : records.launches) value.Edit("launches").Append(Write(launch));
  for (const InstanceRecord& instance : records.instances) {
    value.Edit("instances").Append(Write(instance));
  }
  for (const auto& [type, back_off] : records.back_offs) {
    value.Edit("back_offs").Set(type, Write(back_off));
  }
  for (const auto& [type, learned] : records.learned)
    value.Edit("learned").Set(type, Write(learned));
  Value::Map specs;
  for (const auto& [type, spec] : records.specs) specs.emplace_back(type, With({}, spec));
  value.Set("specs", std::move(specs));
  value.Set("limits", Write(records.limits));
  return value;
}

Records ReadRecords(const Value& value) {
  Records records{.limits = ReadLimits(value["limits"]),
                  .ray_session = value["ray_session"].AsString(),
                  .spend = value["spend_millionths"].AsDouble() / kMillionths};
  for (const Value& launch : value["launches"].AsList())
    records.launches.push_back(ReadLaunch(launch));
  for (const Value& instance : value["instances"].AsList()) {
    records.instances.push_back(ReadInstance(instance));
  }
  for (const auto& [type, back_off] : value["back_offs"].AsMap()) {
    records.back_offs[type] = ReadBackOff(back_off);
  }
  for (const auto& [type, learned] : value["learned"].AsMap()) {
    records.learned[type] = ReadLearned(learned);
  }
  for (const auto& [type, spec] : value["specs"].AsMap())
    records.specs[type] = ReadLaunchedAs(spec);
  return records;
}

std::string Checksum(absl::string_view json) { return absl::BytesToHexString(Sha256(json)); }

}  // namespace

absl::Status SaveRecords(const std::filesystem::path& path, const Records& records) {
  const std::string json = ToJson(Write(records));
  return WriteFileAtomically(path, absl::StrCat(R"({"version":)", kFormatVersion, R"(,"sha256":")",
                                                Checksum(json), R"(","records":)", json, "}\n"));
}

absl::StatusOr<Records> LoadRecords(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  const Value file = ParseJson(text).value_or(Value());
  if (file["version"].AsInt() > kFormatVersion) {
    return absl::FailedPreconditionError(absl::StrCat(
        path.string(), " has format ", file["version"].AsInt(),
        ", from a later release; run that release, or delete the file to rebuild it from tags"));
  }
  if (file["sha256"].AsString() != Checksum(ToJson(file["records"]))) {
    return absl::DataLossError(absl::StrCat(path.string(), " is corrupt"));
  }
  return ReadRecords(file["records"]);
}

}  // namespace autoscaler::store
