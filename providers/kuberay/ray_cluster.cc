#include "providers/kuberay/ray_cluster.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "autoscaler/provider_error.h"
#include "model/causes.h"
#include "model/enum_names.h"
#include "providers/kuberay/scale_patch.h"
#include "support/json.h"

namespace autoscaler::kuberay {
namespace {

constexpr int64_t kMaxInt32 = std::numeric_limits<int32_t>::max();
constexpr char kMaxPriceAnnotation[] = "autoscaler/max-price-per-hour";
constexpr char kProtectedAnnotation[] = "autoscaler/protected-actors";
constexpr char kSchedulesAnnotation[] = "autoscaler/schedules";

std::optional<double> ReadAnnotatedNumber(const Value& text, const Place& place) {
  double number = 0;
  if (absl::SimpleAtod(text.AsString(), &number) && std::isfinite(number) && number >= 0) {
    return number;
  }
  place.Error(ToJson(text) + " is not a quoted number from 0 up", "Write it like \"2.5\"");
  return std::nullopt;
}

// `settings`, overridden by our annotations in `metadata`.
GroupSettings ReadSettings(GroupSettings settings, const Value& metadata, const Place& place) {
  for (const auto& [key, text] : metadata["annotations"].AsMap()) {
    if (!absl::StartsWith(key, "autoscaler/")) continue;
    const Place at = place / "annotations" / key;
    const auto read_wait = [&, &value = text](absl::Duration& wait) {
      if (const auto seconds = ReadAnnotatedNumber(value, at)) wait = absl::Seconds(*seconds);
    };
    if (key == "autoscaler/price-per-hour") {
      settings.pod_price_per_hour = ReadAnnotatedNumber(text, at);
    } else if (key == "autoscaler/launch-for-cpu-work") {
      if (text != "true" && text != "false") at.Error(R"(must be "true" or "false", in quotes)");
      settings.launch_for_cpu_work = text == "true";
    } else if (key == "autoscaler/boot-timeout-seconds") {
      settings.boot_timeout_s = ReadAnnotatedNumber(text, at);
    } else if (key == "autoscaler/unschedulable-wait-seconds") {
      read_wait(settings.unschedulable_wait);
    } else if (key == "autoscaler/quota-wait-seconds") {
      read_wait(settings.quota_wait);
    } else if (key == "autoscaler/consolidation") {
      settings.consolidation = FromName<Consolidation>(text.AsString());
      if (!settings.consolidation) at.Error("must be none, wind_down or move, not " + ToJson(text));
    } else if (key == "autoscaler/max-node-age-minutes") {
      settings.max_node_age_minutes = ReadAnnotatedNumber(text, at);
    } else if (key == "autoscaler/spare-replicas") {
      settings.spare_replicas = ReadAnnotatedNumber(text, at);
    } else if (key != kMaxPriceAnnotation && key != kSchedulesAnnotation &&
               key != kLaunchesAnnotation && key != kProtectedAnnotation) {
      at.Warn("is ignored",
              "Choose from price-per-hour, max-price-per-hour, launch-for-cpu-work, "
              "consolidation, protected-actors, max-node-age-minutes, spare-replicas, schedules, "
              "boot-timeout-seconds, unschedulable-wait-seconds and quota-wait-seconds");
    }
  }
  return settings;
}

GroupSettings ReadTemplateSettings(const GroupSettings& defaults, const Value& group,
                                   const Place& place) {
  const Value& metadata = group["template"]["metadata"];
  for (const char* key : {kMaxPriceAnnotation, kProtectedAnnotation, kSchedulesAnnotation}) {
    if (!metadata["annotations"].Has(key)) continue;
    (place / "template" / "metadata" / "annotations" / key)
        .Error("limits the whole cluster", "Move it to the RayCluster's own annotations");
  }
  return ReadSettings(defaults, metadata, place / "template" / "metadata");
}

// A mistake is an error, because an actor that the user meant to protect would be restarted.
Value ReadProtectedActors(const Value& text, const Place& place) {
  if (text.IsNull()) return {};
  Value rules = ParseJson(text.AsString()).value_or(Value());
  const auto is_valid = [](const auto& entry) {
    const auto& [key, rule] = entry;
    if (key == "labels") {
      return rule.IsMap() && std::ranges::all_of(rule.AsMap(), [](const auto& label) {
               return label.second.IsString();
             });
    }
    return (key == "names" || key == "namespaces") && rule.IsList() &&
           std::ranges::all_of(rule.AsList(), &Value::IsString);
  };
  if (rules.IsMap() && std::ranges::all_of(rules.AsMap(), is_valid)) return rules;
  place.Error("must be JSON with names, namespaces or labels",
              R"(Write it like '{"names": ["cache-*"], "namespaces": ["prod"]}')");
  return {};
}

// The operator keeps each group within minReplicas and maxReplicas, whatever a schedule says.
Value ReadSchedules(const Value& text, const RayCluster& cluster, const Place& place) {
  if (text.IsNull()) return {};
  const Value schedules = ParseJson(text.AsString()).value_or(Value());
  if (!schedules.IsMap()) {
    place.Error("must be JSON, with an entry for each schedule",
                R"(Write it like '{"day": {"time_zone": "UTC", "from": "08:00", "to": "18:00", )"
                R"("node_types": {"gpu": {"min_workers": 1}}}}')");
  }
  Value in_force = schedules;
  for (const auto& [name, schedule] : schedules.AsMap()) {
    for (const auto& [type, limits] : schedule["node_types"].AsMap()) {
      const WorkerGroup* group = cluster.FindGroup(type);
      if (group == nullptr) continue;
      if (group->suspended) in_force.Edit(name).Edit("node_types").Erase(type);
      for (const char* key : {"min_workers", "max_workers"}) {
        const int64_t count = limits[key].AsInt(group->min_replicas);
        if (group->suspended || count == group->Bounded(count)) continue;
        place.Error(absl::StrCat(name, " gives ", type, " ", key, " ", count,
                                 ", outside its minReplicas and maxReplicas"),
                    "Give the group the widest bounds, and narrow them in schedules");
      }
    }
  }
  return in_force;
}

bool ReadFlag(const Value& parent, absl::string_view key, const Place& parent_place) {
  const Value& flag = parent[key];
  if (!flag.IsNull() && !flag.IsBool()) (parent_place / key).Error("must be true or false");
  return flag.AsBool();
}

std::optional<IdleTermination> ReadIdleTermination(const Value& options, const Place& place) {
  if (options.IsNull()) return std::nullopt;
  if (options["timeoutSeconds"].IsNull()) {
    place.Warn("has no effect without timeoutSeconds", "Add it");
  }
  const std::optional<int64_t> seconds = ReadInt32(options, "timeoutSeconds", 0, place);
  const Value& policy = options["policy"];
  if (!policy.IsNull() && policy != "Suspend" && policy != "Delete") {
    (place / "policy").Error("must be Suspend or Delete, not " + ToJson(policy));
    return std::nullopt;
  }
  if (!seconds) return std::nullopt;
  return IdleTermination{.timeout = absl::Seconds(*seconds), .deletes = policy == "Delete"};
}

std::vector<std::string> ReadScaleGates(const Value& gates, const Place& place) {
  if (!gates.IsNull() && !gates.IsList()) {
    place.Error("must be a list", "Write it like [{type: example.com/gate}]");
  }
  std::vector<std::string> types;
  for (const Value& gate : gates.AsList()) types.push_back(gate["type"].AsString(ToJson(gate)));
  return types;
}

WorkerGroup ReadWorkerGroup(const Value& spec, bool cluster_suspended, const Place& place) {
  WorkerGroup group{
      .name = spec["groupName"].AsString(),
      .hosts = ReadInt32(spec, "numOfHosts", 1, place).value_or(1),
      .replicas = ReadInt32(spec, "replicas", 0, place).value_or(0),
      .min_replicas = ReadInt32(spec, "minReplicas", 0, place).value_or(0),
      .max_replicas = ReadInt32(spec, "maxReplicas", 0, place).value_or(kMaxInt32),
      .suspended = ReadFlag(spec, "suspend", place) || cluster_suspended,
      .workers_to_delete = spec["scaleStrategy"]["workersToDelete"].AsStrings(),
      .has_scale_strategy = spec["scaleStrategy"].IsMap(),
      .scale_gates =
          ReadScaleGates(spec["scaleStrategy"]["scaleGate"], place / "scaleStrategy" / "scaleGate"),
  };
  if (group.name.empty()) (place / "groupName").Error("must be the group's name, as a string");
  if (group.min_replicas > group.max_replicas) {
    (place / "minReplicas")
        .Error(absl::StrCat(group.min_replicas, " is above maxReplicas, ", group.max_replicas),
               "Lower it, or raise maxReplicas");
  }
  if (group.suspended) group.min_replicas = group.max_replicas = 0;
  return group;
}

std::string ReadRefusal(const Value& status) {
  for (const Value& condition : status["conditions"].AsList()) {
    if (condition["type"] == "ReplicaFailure" && condition["status"] == "True" &&
        condition["reason"] == "FailedCreateWorkerPod") {
      return condition["message"].AsString();
    }
  }
  return "";
}

}  // namespace

int64_t WorkerGroup::Bounded(int64_t count) const {
  return std::min(std::max(count, min_replicas), max_replicas);
}

absl::Status WorkerGroup::GateError() const {
  return ProviderError(ErrorKind::kNoCapacity,
                       "the group's scaleGate is set: " + absl::StrJoin(scale_gates, ", "));
}

const WorkerGroup* RayCluster::FindGroup(absl::string_view group_name) const {
  const auto found = std::ranges::find_if(
      groups, [&](const WorkerGroup& each) { return each.name == group_name; });
  return found == groups.end() ? nullptr : &*found;
}

std::optional<int64_t> ReadInt32(const Value& parent, absl::string_view key, int64_t least,
                                 const Place& parent_place) {
  const Value& field = parent[key];
  if (field.IsNull()) return std::nullopt;
  if (field.IsInt() && field.AsInt() >= least && field.AsInt() <= kMaxInt32) return field.AsInt();
  (parent_place / key)
      .Error(absl::StrCat("must be a whole number from ", least, " to ", kMaxInt32, ", not ",
                          ToJson(field)));
  return std::nullopt;
}

RayCluster ReadRayCluster(const Value& object, Findings& findings) {
  const Value& metadata = object["metadata"];
  const Value& spec = object["spec"];
  const Place metadata_place = Place(findings) / "metadata";
  const Place spec_place = Place(findings) / "spec";
  const GroupSettings defaults = ReadSettings({}, metadata, metadata_place);
  RayCluster cluster{
      .name = metadata["name"].AsString(),
      .uid = metadata["uid"].AsString(),
      .resource_version = metadata["resourceVersion"].AsString(),
      .generation = metadata["generation"].AsInt(),
      .annotations = metadata["annotations"],
      .finalizers = metadata["finalizers"].AsStrings(),
      .is_being_deleted = metadata["deletionTimestamp"].IsString(),
      .suspended =
          ReadFlag(spec, "suspend", spec_place) || ReadFlag(spec, "idleSuspend", spec_place),
      .idle_termination = ReadIdleTermination(spec["idleTerminationOptions"],
                                              spec_place / "idleTerminationOptions"),
      .head_settings =
          ReadTemplateSettings(defaults, spec["headGroupSpec"], spec_place / "headGroupSpec"),
      .gcs_port = spec["headGroupSpec"]["rayStartParams"]["port"].AsString("6379"),
      .refusal = ReadRefusal(object["status"]),
  };
  if (cluster.annotations.Has(kMaxPriceAnnotation)) {
    cluster.max_price_per_hour =
        ReadAnnotatedNumber(cluster.annotations[kMaxPriceAnnotation],
                            metadata_place / "annotations" / kMaxPriceAnnotation);
  }
  cluster.protected_actors =
      ReadProtectedActors(cluster.annotations[kProtectedAnnotation],
                          metadata_place / "annotations" / kProtectedAnnotation);
  const Value& groups = spec["workerGroupSpecs"];
  const Place groups_place = spec_place / "workerGroupSpecs";
  if (!groups.IsNull() && !groups.IsList()) groups_place.Error("must be a list of groups");
  for (const Value& group_spec : groups.AsList()) {
    const Place place = groups_place.Item(cluster.groups.size());
    WorkerGroup group = ReadWorkerGroup(group_spec, cluster.suspended, place);
    group.index = cluster.groups.size();
    group.settings = ReadTemplateSettings(defaults, group_spec, place);
    if (group.name == kHeadGroup || cluster.FindGroup(group.name) != nullptr) {
      (place / "groupName").Error(ToJson(group.name) + " is taken", "Give each group its own name");
    }
    cluster.groups.push_back(std::move(group));
  }
  cluster.schedules = ReadSchedules(cluster.annotations[kSchedulesAnnotation], cluster,
                                    metadata_place / "annotations" / kSchedulesAnnotation);
  return cluster;
}

}  // namespace autoscaler::kuberay
