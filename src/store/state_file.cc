#include "store/state_file.h"

#include <cmath>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "model/causes.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/json.h"
#include "support/json_codec.h"

namespace autoscaler::store {
namespace {

constexpr int kFormatVersion = 4;

// A map keyed by offering is stored as a list, because JSON keys must be strings.
template <typename T>
using ByOffering = std::vector<std::pair<OfferingKey, T>>;

// Numbers are stored as integers, so that parsed records serialize back to the same bytes, which
// the checksum relies on.
struct StateFormat {
  static constexpr IfEmpty kOmit = IfEmpty::kOmit;

  static Value Encode(double dollars) { return std::llround(dollars * 1e6); }
  static void Decode(const Value& value, double& dollars) { dollars = value.AsDouble() / 1e6; }
  static Value Encode(absl::Time time) { return absl::ToUnixMicros(ToWall(time)); }
  static void Decode(const Value& value, absl::Time& time) {
    time = FromWall(absl::FromUnixMicros(value.AsInt()));
  }
  static Value Encode(const Resources& resources) {
    Value::Map ticks;
    for (const auto& [name, amount] : resources) ticks.emplace_back(name.text(), amount.ticks());
    return ticks;
  }
  static void Decode(const Value& value, Resources& resources) {
    for (const auto& [name, ticks] : value.AsMap()) {
      resources.Set(name, Amount::FromTicks(ticks.AsInt()));
    }
  }

  static void Fields(LaunchedAs& launched_as, auto field) {
    field("spec", launched_as.spec_hash);
    field("price_millionths", launched_as.price_per_hour, kOmit);
    field("offering", launched_as.offering, kOmit);
    field("image", launched_as.image_hash, kOmit);
  }
  static void Fields(LaunchRecord& launch, auto field) {
    field("request_id", launch.request_id);
    field("node_type", launch.node_type);
    field("count", launch.count);
    field("requested_us", launch.requested_at);
    field("reason", launch.reason);
    field("abandoned", launch.abandoned);
    Fields(launch.launched_as, field);
  }
  static void Fields(InstanceRecord& instance, auto field) {
    field("id", instance.id);
    field("node_type", instance.node_type);
    field("request_id", instance.request_id);
    field("phase", instance.phase);
    field("created_us", instance.created_at);
    field("phase_us", instance.phase_since);
    field("cause", instance.cause, kOmit);
    field("reason", instance.reason, kOmit);
    field("drain_deadline_us", instance.drain_deadline, kOmit);
    field("held_by_breaker", instance.held_by_breaker, kOmit);
    field("settled_ten_thousandths", instance.settled_with, kOmit);
    Fields(instance.launched_as, field);
  }
  static void Fields(Backoff& backoff, auto field) {
    field("since_us", backoff.since);
    field("until_us", backoff.until);
    field("failures", backoff.failures);
    field("reason", backoff.reason);
  }
  static void Fields(LearnedResources& learned, auto field) {
    field("spec", learned.spec_hash);
    field("ten_thousandths", learned.resources);
    field("most_ten_thousandths", learned.most);
    field("trusted_until_us", learned.trusted_until);
    field("retries", learned.retries);
    field("labels", learned.labels);
  }
  template <typename T>
  static void Fields(std::pair<OfferingKey, T>& entry, auto field) {
    field("node_type", entry.first.node_type);
    field("offering", entry.first.id, kOmit);
    Fields(entry.second, field);
  }
  // Only what Limits::withdrawn_types keeps of a type.
  static void Fields(NodeType& type, auto field) {
    field("name", type.name);
    field("ten_thousandths", type.resources);
    field("learned_ten_thousandths", type.learned_resources);
    field("first_host_ten_thousandths", type.first_host_resources);
    field("labels", type.labels);
    field("max_workers", type.max_workers);
  }
  static void Fields(Limits& limits, auto field) {
    field("max_workers", limits.max_workers);
    field("of_types", limits.of_types);
    field("tightened_us", limits.tightened_at, kOmit);
    field("types_changed_us", limits.types_changed_at, kOmit);
    field("withdrawn_types", limits.withdrawn_types, kOmit);
  }
  static void Fields(Records& records, auto field) {
    field("ray_session", records.ray_session);
    field("spend_millionths", records.spend);
    field("launches", records.launches);
    field("instances", records.instances);
    field("specs", records.specs);
    field("limits", records.limits);
    field("boot_seconds", records.boot_seconds, kOmit);
  }
};

using StateCodec = JsonCodec<StateFormat>;

// Format 1 has a fingerprint where later formats have a spec, and only one size for each type.
void MigrateFromFormat1(Value& records) {
  const auto migrated = [](Value entry) {
    entry.Set("spec", Format1Spec(static_cast<uint64_t>(entry["fingerprint"].AsInt())));
    entry.Set("most_ten_thousandths", Value(entry["ten_thousandths"]));
    // A launch call would have other tags now, and EC2 refuses a token whose request has changed.
    entry.Set("abandoned", true);
    return entry;
  };
  for (const char* key : {"launches", "instances"}) {
    const Value entries = std::exchange(records.Edit(key), {});
    for (const Value& entry : entries.AsList()) records.Edit(key).Append(migrated(entry));
  }
  const Value learned = records["learned"];
  for (const auto& [type, entry] : learned.AsMap()) {
    records.Edit("learned").Set(type, migrated(entry));
  }
}

// Format 2 has maps by node type where later formats have lists by offering.
void MigrateFromFormat2(Value& records) {
  for (const char* key : {"back_offs", "learned"}) {
    const Value by_type = std::exchange(records.Edit(key), {});
    for (auto [type, entry] : by_type.AsMap()) {
      entry.Set("node_type", type);
      records.Edit(key).Append(std::move(entry));
    }
  }
}

template <typename T>
Value EncodeMap(const std::map<OfferingKey, T>& map) {
  return StateCodec::Encode(ByOffering<T>(map.begin(), map.end()));
}

template <typename T>
void DecodeMap(const Value& list, std::map<OfferingKey, T>& map) {
  ByOffering<T> entries;
  StateCodec::Decode(list, entries);
  map.insert(entries.begin(), entries.end());
}

std::string Checksum(absl::string_view json) { return absl::BytesToHexString(Sha256(json)); }

}  // namespace

absl::Status SaveRecords(const std::filesystem::path& path, const Records& records) {
  std::string json = StateCodec::Text(records);
  json.pop_back();
  absl::StrAppend(&json, R"(,"back_offs":)", ToJson(EncodeMap(records.backoffs)), R"(,"learned":)",
                  ToJson(EncodeMap(records.learned)), "}");
  return WriteFileAtomically(path, absl::StrCat(R"({"version":)", kFormatVersion, R"(,"sha256":")",
                                                Checksum(json), R"(","records":)", json, "}\n"));
}

absl::StatusOr<Records> LoadRecords(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  Value file = ParseJson(text).value_or(Value());
  const int64_t version = file["version"].AsInt();
  const absl::Status too_new = absl::FailedPreconditionError(absl::StrCat(
      path.string(), " has format ", version,
      ", from a later release; run that release, or delete the file to rebuild it from tags"));
  if (version > kFormatVersion) return too_new;
  if (file["sha256"].AsString() != Checksum(ToJson(file["records"]))) {
    return absl::DataLossError(absl::StrCat(path.string(), " is corrupt"));
  }
  Value& value = file.Edit("records");
  if (version < 2) MigrateFromFormat1(value);
  if (version < 3) MigrateFromFormat2(value);
  Records records;
  if (!StateCodec::Decode(value, records)) return too_new;
  DecodeMap(value["back_offs"], records.backoffs);
  DecodeMap(value["learned"], records.learned);
  return records;
}

}  // namespace autoscaler::store
