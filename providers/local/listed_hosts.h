#pragma once

#include <string>
#include <vector>

#include "autoscaler/value.h"

// The hosts that a resolved cluster file lists for its workers, and the node type of each.
namespace autoscaler::local {

// A key of `provider` that only the daemon's copy of the config has: the node type of each listed
// worker. The daemon makes a new provider only when that section changes.
inline constexpr char kHostTypesKey[] = "host_types";

struct ListedWorker {
  std::string host;
  // Empty if no type may use it.
  std::string node_type;
};

// In the file's order, without repetitions and without the head.
std::vector<ListedWorker> ListedWorkers(const Value& config);

// Whether the head and all the workers share one node type, as they do in Ray.
bool HasOneNodeType(const Value& config);

}  // namespace autoscaler::local
