#include "providers/kuberay/group_resources.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "autoscaler/amount.h"
#include "providers/kuberay/quantity.h"
#include "support/json.h"

namespace autoscaler::kuberay {
namespace {

// A resource that Ray also derives from the container.
struct BuiltInResource {
  absl::string_view name;
  absl::string_view start_param;
  // The key in the container's limits and requests. For an accelerator, a suffix of the key.
  absl::string_view container_key;
  bool accelerator = false;
};

constexpr auto kBuiltInResources = std::to_array<BuiltInResource>({
    {"CPU", "num-cpus", "cpu"},
    {"GPU", "num-gpus", "gpu", true},
    {"TPU", "", "google.com/tpu", true},
    {"memory", "memory", "memory"},
});

struct TpuGeneration {
  absl::string_view accelerator;
  absl::string_view name;
  int64_t cores_per_chip;
};

// Under the names that Ray gives the nodes. Its own autoscaler says v5e, which no node has.
constexpr auto kTpuGenerations = std::to_array<TpuGeneration>({
    {"tpu-v4-podslice", "v4", 2},
    {"tpu-v5-lite-device", "v5litepod", 1},
    {"tpu-v5-lite-podslice", "v5litepod", 1},
    {"tpu-v5p-slice", "v5p", 2},
    {"tpu-v6e-slice", "v6e", 1},
    {"tpu7x", "v7x", 2},
});
constexpr char kTpuAcceleratorLabel[] = "cloud.google.com/gke-tpu-accelerator";
constexpr char kTpuTopologyLabel[] = "cloud.google.com/gke-tpu-topology";
constexpr int64_t kMaxTpuChips = 1'000'000;

int64_t ReadQuantity(const Value& quantity, const Place& place) {
  const absl::StatusOr<int64_t> amount = RoundUpQuantity(quantity);
  if (!amount.ok()) place.Error(amount.status().message());
  return amount.value_or(0);
}

// The operator pastes this parameter into a shell command, so the JSON has quotes of its own.
Value ReadQuotedResources(const Value& param, const Place& place) {
  std::string text = param.AsString();
  std::erase(text, '\\');
  const bool quoted = text.size() >= 2 && (text[0] == '"' || text[0] == '\'');
  Value resources = quoted ? ParseJson(text.substr(1, text.size() - 2)).value_or(Value()) : Value();
  const auto is_amount = [](const auto& entry) {
    return Amount::FromDouble(entry.second.AsDouble(-1)).ok();
  };
  if (resources.IsMap() && std::ranges::all_of(resources.AsMap(), is_amount)) return resources;
  place.Error("must be quoted JSON that maps names to amounts",
              R"(Write it like '"{\"Custom\": 1}"')");
  return Value::Map();
}

std::optional<int64_t> FromStartParams(const BuiltInResource& resource, const Value& params,
                                       const Place& place) {
  if (!params[resource.start_param].IsString()) return std::nullopt;
  const std::string text = params[resource.start_param].AsString();
  int64_t amount = 0;
  if (!absl::SimpleAtoi(text, &amount) || amount < 0 || amount > Amount::kMaxUnits) {
    (place / resource.start_param)
        .Error("`ray start` takes a whole number here, not " + ToJson(text));
  }
  return amount;
}

std::optional<int64_t> FromContainer(const BuiltInResource& resource, const Value& container,
                                     const Place& place) {
  for (const char* section : {"limits", "requests"}) {
    for (const auto& [key, quantity] : container["resources"][section].AsMap()) {
      if (resource.accelerator ? !absl::EndsWith(key, resource.container_key)
                               : key != resource.container_key) {
        continue;
      }
      const int64_t amount = ReadQuantity(quantity, place / "resources" / section / key);
      if (amount > 0 || !resource.accelerator) return amount;
    }
  }
  return std::nullopt;
}

// "TPU-v4-16-head", which the first host of a GKE slice offers.
std::optional<std::string> TpuHeadResource(const Value& selector, const Place& place) {
  if (!selector.Has(kTpuAcceleratorLabel) || !selector.Has(kTpuTopologyLabel)) {
    place.Warn("work that asks for a TPU-TYPE-head resource cannot start this group",
               absl::StrCat("Select ", kTpuAcceleratorLabel, " and ", kTpuTopologyLabel));
    return std::nullopt;
  }
  const std::string accelerator = selector[kTpuAcceleratorLabel].AsString();
  const auto* generation = std::ranges::find(kTpuGenerations, absl::string_view(accelerator),
                                             &TpuGeneration::accelerator);
  if (generation == kTpuGenerations.end()) {
    place.Warn(absl::StrCat("the TPU-TYPE-head resource of ", ToJson(accelerator), " is not known"),
               "Have work ask for TPU, or select the group by a label");
    return std::nullopt;
  }
  int64_t chips = 1;
  const std::string topology = selector[kTpuTopologyLabel].AsString();
  for (const absl::string_view part : absl::StrSplit(topology, 'x')) {
    int side = 0;
    if (!absl::SimpleAtoi(part, &side) || side < 1 || chips * side > kMaxTpuChips) {
      (place / kTpuTopologyLabel).Error(ToJson(topology) + " is not a topology like 2x2x1");
      return std::nullopt;
    }
    chips *= side;
  }
  return absl::StrCat("TPU-", generation->name, "-", chips * generation->cores_per_chip, "-head");
}

}  // namespace

GroupResources ReadGroupResources(const Value& group, const Place& place) {
  GroupResources result;
  const Value& pod = group["template"]["spec"];
  const Place pod_place = place / "template" / "spec";
  if (pod["containers"].AsList().empty()) {
    (pod_place / "containers").Error("must list the Ray container first");
    return result;
  }
  Value& resources = result.each_host;
  const Value& params = group["rayStartParams"];
  for (const auto& [name, quantity] : group["resources"].AsMap()) {
    resources.Set(name, ReadQuantity(quantity, place / "resources" / name));
  }
  if (params.Has("resources") && resources.AsMap().empty()) {
    resources = ReadQuotedResources(params["resources"], place / "rayStartParams" / "resources");
  } else if (params.Has("resources")) {
    (place / "rayStartParams" / "resources")
        .Warn("is ignored, because the group has `resources`", "Move its entries there");
  }
  for (const BuiltInResource& resource : kBuiltInResources) {
    if (resources.Has(resource.name)) continue;
    std::optional<int64_t> amount = FromStartParams(resource, params, place / "rayStartParams");
    if (!amount) {
      amount = FromContainer(resource, pod["containers"].AsList()[0],
                             (pod_place / "containers").Item(0));
    }
    if (amount) resources.Set(resource.name, *amount);
  }
  if (!resources.Has("CPU")) {
    place.Error("says nothing of its CPUs",
                "Set a cpu limit on the first container, or rayStartParams.num-cpus");
  }
  if (resources["TPU"].AsDouble() > 0) {
    const auto head = TpuHeadResource(pod["nodeSelector"], pod_place / "nodeSelector");
    if (head && !resources.Has(*head)) result.first_host.Set(*head, 1);
  }
  return result;
}

}  // namespace autoscaler::kuberay
