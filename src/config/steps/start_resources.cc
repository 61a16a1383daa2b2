#include "config/steps/start_resources.h"

#include <cmath>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "config/steps/node_types.h"

namespace autoscaler::config {
namespace {

struct ResourceFlag {
  const char* name;
  const char* resource;
  // Whether a provider's facts about a machine may have it.
  bool may_be_filled_in = true;
};

constexpr ResourceFlag kResourceFlags[] = {
    {"--num-cpus", "CPU"},
    {"--num-gpus", "GPU"},
    {"--memory", "memory"},
    {"--object-store-memory", "object_store_memory", false},
};

void WarnOfFractions(const Value& resources, const KeyPath& path, Problems& problems) {
  for (const auto& [name, amount] : resources.AsMap()) {
    // Ray rounds these two itself.
    if (name == "memory" || name == "object_store_memory") continue;
    if (amount.AsDouble() == std::floor(amount.AsDouble())) continue;
    problems.Warn(path / name, "is a fraction, which `ray start` refuses in a node's resources",
                  "Write a whole number. Tasks and actors may still ask for fractions");
  }
}

// The word after the last `flag` that follows `ray start` in a command.
std::optional<std::string> StartFlagValue(absl::string_view command, absl::string_view flag) {
  std::optional<std::string> value;
  bool in_ray_start = false;
  absl::string_view previous;
  for (const absl::string_view word :
       absl::StrSplit(command, absl::ByAnyChar(" \t\n=\"'\\;&"), absl::SkipEmpty())) {
    in_ray_start = in_ray_start || (word == "start" && absl::EndsWith(previous, "ray"));
    if (in_ray_start && previous == flag) value = std::string(word);
    previous = word;
  }
  return value;
}

// Warns if a node of this type would not have the flag's `value`, and says whether it did.
bool WarnIfOverridden(const ResourceFlag& flag, const std::string& value, const std::string& name,
                      const Value& type, bool is_filled_in, const KeyPath& path,
                      Problems& problems) {
  const Value& declared = type["resources"][flag.resource];
  if (declared.IsNumber()) {
    double wanted = 0;
    if (absl::SimpleAtod(value, &wanted) && wanted == declared.AsDouble()) return false;
    problems.Warn(path,
                  absl::StrCat(flag.name, " has no effect on ", Quoted(name), ": its resources.",
                               flag.resource, " overrides it"),
                  "Remove the flag, and give the amount in the type's resources");
    return true;
  }
  if (!is_filled_in || !flag.may_be_filled_in) return false;
  problems.Warn(path,
                absl::StrCat(flag.name, " has no effect on ", Quoted(name),
                             " if the provider knows its machine's ", flag.resource),
                absl::StrCat("Give the amount as ", flag.resource, " in the type's resources"));
  return true;
}

void WarnOfOverriddenFlags(const Value& config, const ProviderDescriptor& provider, bool on_head,
                           Problems& problems) {
  const char* key = on_head ? "head_start_ray_commands" : "worker_start_ray_commands";
  size_t index = 0;
  for (const std::string& command : config[key].AsStrings()) {
    const KeyPath path = {key, ItemKey(index++)};
    // The command has taken the matter into its own hands.
    if (absl::StrContains(command, "RAY_OVERRIDE_RESOURCES")) continue;
    for (const ResourceFlag& flag : kResourceFlags) {
      const std::optional<std::string> value = StartFlagValue(command, flag.name);
      if (!value) continue;
      for (const auto& [name, type] : config[kNodeTypes].AsMap()) {
        if (on_head ? config["head_node_type"] != name : type["max_workers"].AsInt() == 0) continue;
        // The daemon adds the provider's facts to a type; `up` starts the head without them.
        const bool is_filled_in = !on_head && provider.fills_in_resources != nullptr &&
                                  provider.fills_in_resources(type["node_config"]);
        if (WarnIfOverridden(flag, *value, name, type, is_filled_in, path, problems)) break;
      }
    }
  }
}

}  // namespace

void CheckStartResources(const Value& config, const ProviderDescriptor& provider,
                         Problems& problems) {
  for (const auto& [name, type] : config[kNodeTypes].AsMap()) {
    for (const char* key : {"resources", "first_host_resources"}) {
      WarnOfFractions(type[key], TypePath(name, key), problems);
    }
  }
  if (!provider.sets_up_hosts) return;
  WarnOfOverriddenFlags(config, provider, /*on_head=*/true, problems);
  if (!WorkersStartRayThemselves(config)) {
    WarnOfOverriddenFlags(config, provider, /*on_head=*/false, problems);
  }
}

}  // namespace autoscaler::config
