#include "providers/kuberay/group_resources.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "autoscaler/amount.h"
#include "providers/kuberay/quantity.h"
#include "support/json.h"

namespace autoscaler::kuberay {
namespace {

// A resource for which `ray start` has a flag of its own.
struct BuiltInResource {
  absl::string_view name;
  absl::string_view start_param;
};

constexpr auto kBuiltInResources = std::to_array<BuiltInResource>({
    {"CPU", "num-cpus"},
    {"GPU", "num-gpus"},
    {"memory", "memory"},
});

// The operator gives a Pod only the first of these that it has.
constexpr auto kOtherAccelerators = std::to_array<absl::string_view>({"neuron_cores", "TPU"});

// "nvidia.com/mig-2g.20gb": a slice of a GPU, which Ray counts as a whole one.
bool IsMigSlice(absl::string_view key) {
  const auto is_number = [](absl::string_view text) {
    return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
  };
  if (!absl::ConsumePrefix(&key, "nvidia.com/mig-") || !absl::ConsumeSuffix(&key, "gb")) {
    return false;
  }
  const std::vector<absl::string_view> sizes = absl::StrSplit(key, "g.");
  return sizes.size() == 2 && std::ranges::all_of(sizes, is_number);
}

// The resource of a flag that the operator takes a Kubernetes resource for, or empty.
absl::string_view BuiltInNameOf(absl::string_view key) {
  if (key == "cpu") return "CPU";
  if (key == "memory") return "memory";
  return absl::EndsWith(key, "gpu") || IsMigSlice(key) ? "GPU" : "";
}

// Ray's name for a container's resource, or empty if Ray is not told of it.
absl::string_view RayNameOf(absl::string_view key) {
  if (key == "aws.amazon.com/neuroncore") return "neuron_cores";
  return key == "google.com/tpu" ? "TPU" : BuiltInNameOf(key);
}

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

// The first amount above zero, with limits before requests and keys in alphabetical order.
std::optional<int64_t> FromContainer(absl::string_view name, const Value& container,
                                     const Place& place) {
  std::optional<int64_t> amount;
  for (const char* section : {"limits", "requests"}) {
    const Value::Map& entries = container["resources"][section].AsMap();
    for (const auto& [key, quantity] : std::map(entries.begin(), entries.end())) {
      if (RayNameOf(key) != name) continue;
      amount = ReadQuantity(quantity, place / "resources" / section / key);
      if (amount > 0) return amount;
    }
  }
  // Only CPUs must be stated.
  return name == "CPU" ? amount : std::nullopt;
}

// The group's `resources` field, in which the names of the flags' resources may have any case.
Value FromGroupField(const Value& field, const Place& place) {
  Value resources = Value::Map();
  for (const auto& [key, quantity] : field.AsMap()) {
    const absl::string_view built_in = BuiltInNameOf(absl::AsciiStrToLower(key));
    const absl::string_view name = built_in.empty() ? absl::string_view(key) : built_in;
    const int64_t amount = ReadQuantity(quantity, place / key);
    if (built_in.empty() && IsFractionalQuantity(quantity)) {
      (place / key).Warn("is a fraction, which `ray start` refuses", "Use a whole number");
    }
    if (resources.Has(name)) {
      (place / key)
          .Warn(absl::StrCat("is a second entry for ", name, ", and the operator may take either"),
                "Keep one of them");
    }
    resources.Set(name, std::min(amount, resources[name].AsInt(amount)));
  }
  return resources;
}

void WarnOfTwoSources(const Value& params, const Place& place) {
  for (const char* param : {"memory", "num-cpus", "num-gpus", "resources"}) {
    if (params[param].AsString().empty()) continue;
    (place / param)
        .Warn("the operator refuses this in a group that has `resources`", "Move it there");
  }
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
  const Value& container = pod["containers"].AsList().front();
  const Place container_place = (pod_place / "containers").Item(0);
  if (!group["resources"].AsMap().empty()) {
    resources = FromGroupField(group["resources"], place / "resources");
    WarnOfTwoSources(params, place / "rayStartParams");
  } else if (params.Has("resources")) {
    resources = ReadQuotedResources(params["resources"], place / "rayStartParams" / "resources");
  }
  for (const BuiltInResource& resource : kBuiltInResources) {
    if (resources.Has(resource.name)) continue;
    std::optional<int64_t> amount = FromStartParams(resource, params, place / "rayStartParams");
    if (!amount) amount = FromContainer(resource.name, container, container_place);
    if (amount) resources.Set(resource.name, *amount);
  }
  const auto is_given = [&](absl::string_view name) { return resources.Has(name); };
  for (const absl::string_view name : kOtherAccelerators) {
    if (std::ranges::any_of(kOtherAccelerators, is_given)) break;
    if (const auto amount = FromContainer(name, container, container_place)) {
      resources.Set(name, *amount);
    }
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
