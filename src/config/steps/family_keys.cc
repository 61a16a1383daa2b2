#include "config/steps/family_keys.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "config/steps/node_types.h"
#include "config/steps/spelling.h"
#include "config/steps/spot.h"
#include "model/family.h"
#include "model/labels.h"

namespace autoscaler::config {
namespace {

// Null if the entry is no family.
const char* FirstFamilyKey(const Value& entry) {
  const auto* key = std::ranges::find_if(kFamilyKeys, [&](const char* k) { return entry.Has(k); });
  return key == kFamilyKeys.end() ? nullptr : *key;
}

Bounds ReadBounds(const Value& entry, const std::string& name) {
  return {entry["min_" + name].AsDouble(), entry["max_" + name].AsDouble(Bounds().max)};
}

void CheckFamilyLists(const std::string& name, const Value& entry, Problems& problems) {
  for (const char* key : {"instance_types", "markets", "gpu_models"}) {
    if (entry.Has(key) && entry[key].AsList().empty()) {
      problems.Error(TypePath(name, key), "is empty", "Add an item, or remove the key");
    }
  }
  for (size_t index = 0; const std::string& pattern : entry["instance_types"].AsStrings()) {
    const KeyPath path = TypePath(name, "instance_types") / ItemKey(index++);
    const auto is_stray = [](char c) { return !absl::ascii_isgraph(c) || c == ',' || c == '/'; };
    if (pattern.empty() || std::ranges::any_of(pattern, is_stray)) {
      problems.Error(path, absl::StrCat(Quoted(pattern), " is no instance type or pattern"),
                     R"(Give each its own item, as in ["m6i.*", "c7i.large"])");
    }
  }
  const std::vector<std::string> markets = {std::string(MarketName(true)),
                                            std::string(MarketName(false))};
  for (size_t index = 0; const std::string& market : entry["markets"].AsStrings()) {
    const KeyPath path = TypePath(name, "markets") / ItemKey(index++);
    if (std::ranges::count(markets, market) == 0) {
      problems.Error(path, "must be spot or on_demand", SuggestAmong(market, markets));
    }
  }
}

void CheckFamilyBounds(const std::string& name, const Value& entry, Problems& problems) {
  constexpr double kMostGib = 1 << 20;
  for (const std::string what : {"cpus", "memory_gib", "gpus"}) {
    const Bounds bounds = ReadBounds(entry, what);
    if (bounds.min <= bounds.max) continue;
    problems.Error(TypePath(name, "min_" + what),
                   absl::StrCat(bounds.min, " is above max_", what, ", ", bounds.max),
                   "Lower it, or raise the maximum");
  }
  for (const char* key : {"min_memory_gib", "max_memory_gib"}) {
    if (entry[key].AsDouble() > kMostGib) {
      problems.Error(TypePath(name, key), "is more than any machine has", "Write GiB, not bytes");
    }
  }
}

// What differs from machine to machine cannot be declared for them all.
void CheckNothingPerMachine(const std::string& name, const Value& entry, Problems& problems) {
  constexpr char kDiffers[] = "differs among the machines of a family";
  for (const auto& [resource, bounds] :
       {std::pair("CPU", "cpus"), {"memory", "memory_gib"}, {"GPU", "gpus"}}) {
    if (entry["resources"][resource].AsDouble() == 0) continue;
    problems.Error(
        TypePath(name, "resources") / resource, kDiffers,
        absl::StrCat("Remove it. To narrow the choice, set min_", bounds, " or max_", bounds));
  }
  if (entry.Has("price_per_hour")) {
    problems.Error(TypePath(name, "price_per_hour"), kDiffers, "Remove it: prices are looked up");
  }
  for (const char* label : {kInstanceTypeLabel, kMarketLabel, kZoneLabel}) {
    if (!entry["labels"].Has(label)) continue;
    problems.Error(TypePath(name, "labels") / label, kDiffers, "Remove it: each node gets its own");
  }
  for (const char* key : {"CoreCount", "ThreadsPerCore"}) {
    if (!entry["node_config"]["CpuOptions"].Has(key)) continue;
    problems.Error(TypePath(name, "node_config") / "CpuOptions" / key, kDiffers,
                   "Remove it, or give this machine a node type of its own");
  }
  if (entry.Has("instance_types") && entry["node_config"].Has("InstanceType")) {
    problems.Warn(TypePath(name, "node_config") / "InstanceType",
                  "has no effect beside instance_types", "Remove it");
  }
}

}  // namespace

std::optional<Family> ReadFamily(const Value& entry) {
  if (FirstFamilyKey(entry) == nullptr) return std::nullopt;
  const auto has_market = [&](bool spot) {
    return entry.Has("markets")
               ? std::ranges::count(entry["markets"].AsList(), Value(MarketName(spot))) > 0
               : IsSpotType(entry) == spot;
  };
  Family family{.instance_types = entry["instance_types"].AsStrings(),
                .spot = has_market(true),
                .on_demand = has_market(false),
                .cpus = ReadBounds(entry, "cpus"),
                .memory_gib = ReadBounds(entry, "memory_gib"),
                .gpus = ReadBounds(entry, "gpus"),
                .gpu_models = entry["gpu_models"].AsStrings()};
  const Value& only = entry["node_config"]["InstanceType"];
  if (family.instance_types.empty() && only.IsString()) family.instance_types = {only.AsString()};
  return family;
}

void CheckFamilies(const Value& config, const ProviderDescriptor& provider, Problems& problems) {
  for (const auto& [name, entry] : config[kNodeTypes].AsMap()) {
    const char* key = FirstFamilyKey(entry);
    if (key == nullptr) continue;
    if (!provider.lists_offerings && !provider.type.empty()) {
      problems.Error(
          TypePath(name, key),
          absl::StrCat("the provider ", provider.type, " lists no machines to choose among"),
          "Give each machine a node type of its own");
    } else if (config["head_node_type"] == Value(name)) {
      problems.Error(TypePath(name, key),
                     "the head is one machine, and its type cannot be a family",
                     "Name the machine in node_config, and give the workers a type of their own");
    }
    CheckFamilyLists(name, entry, problems);
    CheckFamilyBounds(name, entry, problems);
    CheckNothingPerMachine(name, entry, problems);
  }
}

}  // namespace autoscaler::config
