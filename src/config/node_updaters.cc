#include "config/node_updaters.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "config/steps/node_types.h"

namespace autoscaler::config {

bool WorkersStartRayThemselves(const Value& resolved) {
  const Value& provider = resolved["provider"];
  if (!provider["disable_node_updaters"].AsBool() || provider["type"] == "local") return false;
  if (provider["type"] != "aws" || resolved["worker_start_ray_commands"].AsList().empty())
    return true;
  return std::ranges::all_of(resolved[kNodeTypes].AsMap(), [](const auto& entry) {
    const Value& type = entry.second;
    return type["max_workers"].AsInt() == 0 ||
           absl::StrContains(type["node_config"]["UserData"].AsString(), "ray start");
  });
}

}  // namespace autoscaler::config
