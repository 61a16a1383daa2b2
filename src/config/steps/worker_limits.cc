#include "config/steps/worker_limits.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "config/steps/node_types.h"
#include "config/tables/keys.h"

namespace autoscaler::config {
namespace {

constexpr int64_t kUsualMaxWorkers = 2;

// The types that --min-workers and --max-workers could mean.
std::vector<std::string> WorkerTypeNames(const Value& config) {
  const std::string head = config["head_node_type"].AsString();
  const Value::Map& types = config[kNodeTypes].AsMap();
  std::vector<std::string> names;
  for (const auto& [name, type] : types) {
    if (name != head || type["max_workers"].AsInt() > 0 || types.size() == 1) names.push_back(name);
  }
  return names;
}

int64_t SumOverTypes(const Value& config, absl::string_view limit) {
  int64_t sum = 0;
  for (const auto& [name, type] : config[kNodeTypes].AsMap()) sum += type[limit].AsInt();
  return sum;
}

void OverrideOnlyType(Value& type, const Overrides& overrides) {
  if (overrides.max_workers) {
    type.Set("max_workers", *overrides.max_workers);
    type.Set("min_workers", std::min(type["min_workers"].AsInt(), *overrides.max_workers));
  }
  if (overrides.min_workers) type.Set("min_workers", *overrides.min_workers);
}

void ApplyOverrides(Value& config, const Overrides& overrides, Problems& problems) {
  if (overrides.max_workers) config.Set("max_workers", *overrides.max_workers);
  const std::vector<std::string> workers = WorkerTypeNames(config);
  if (workers.size() == 1) {
    OverrideOnlyType(config.Edit(kNodeTypes).Edit(workers[0]), overrides);
    if (overrides.min_workers) {
      problems.NoteMove(TypePath(workers[0], "min_workers"), {"--min-workers"});
    }
  } else if (overrides.min_workers == 0) {
    EditNodeTypes(config, [](const std::string&, Value& type) { type.Set("min_workers", 0); });
  } else if (overrides.min_workers) {
    problems.ErrorAt({}, {"--min-workers"},
                     absl::StrCat("could mean any of ", absl::StrJoin(workers, ", ")),
                     "Set min_workers on a node type in the file");
  }
}

// The cluster's max_workers where the provider has no default: the sum of the types' maximums.
int64_t MaxWorkersFromTypes(const Value& config) {
  const std::string head = config["head_node_type"].AsString();
  int64_t sum = 0;
  for (const auto& [name, type] : config[kNodeTypes].AsMap()) {
    const int64_t usual =
        name == head ? 0 : std::max(kUsualMaxWorkers, type["min_workers"].AsInt());
    sum += type["max_workers"].AsInt(usual);
  }
  return std::min(sum, Key().maximum);
}

// False if the type's minimum is above its maximum.
bool SettleType(const std::string& name, bool is_head, int64_t cluster_max, Value& type,
                Problems& problems) {
  const bool follows_cluster = !type.Has("max_workers") && !is_head;
  const int64_t min = type["min_workers"].AsInt();
  const int64_t max = type["max_workers"].AsInt(is_head ? 0 : cluster_max);
  type.Set("min_workers", min);
  type.Set("max_workers", max);
  if (min <= max) return true;
  if (problems.InDoubt(TypePath(name, "max_workers")) ||
      (max == cluster_max && problems.InDoubt({"max_workers"}))) {
    return false;
  }
  if (is_head && min == 1) {
    problems.Warn(TypePath(name, "min_workers"), "has no effect: the head is not a worker",
                  "Remove it, or give this type max_workers");
    type.Set("min_workers", 0);
    return true;
  }
  problems.Error(TypePath(name, "min_workers"),
                 absl::StrCat(min, " is above ", follows_cluster ? "the cluster's" : "this type's",
                              " max_workers, ", max),
                 "Lower it, or raise max_workers");
  return false;
}

}  // namespace

void SettleWorkerLimits(Value& config, const Overrides& overrides, Problems& problems) {
  if (overrides.min_workers || overrides.max_workers) ApplyOverrides(config, overrides, problems);
  if (!config.Has("max_workers")) config.Set("max_workers", MaxWorkersFromTypes(config));
  const int64_t cluster_max = config["max_workers"].AsInt();
  const std::string head = config["head_node_type"].AsString();
  bool types_hold = true;
  EditNodeTypes(config, [&](const std::string& name, Value& type) {
    types_hold = SettleType(name, name == head, cluster_max, type, problems) && types_hold;
  });
  if (!types_hold || problems.InDoubt({"max_workers"})) return;

  const KeyPath path = {overrides.max_workers ? "--max-workers" : "max_workers"};
  if (const int64_t least = SumOverTypes(config, "min_workers"); least > cluster_max) {
    problems.Error(
        path, absl::StrCat(cluster_max, " is below the sum of the types' min_workers, ", least),
        "Raise it, or lower a min_workers");
  }
  if (const int64_t most = SumOverTypes(config, "max_workers");
      overrides.max_workers && most < cluster_max) {
    problems.Error(path, absl::StrCat("the node types allow only ", most, " workers together"),
                   "Raise max_workers on a node type in the file");
  }
}

}  // namespace autoscaler::config
