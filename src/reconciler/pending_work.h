#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "autoscaler/plan.h"
#include "autoscaler/snapshot.h"

namespace autoscaler::reconciler {

// Identifies pending work across snapshots: tasks and actors by shape, a placement group by id.
using WorkKey = std::variant<Shape, std::string>;

struct PendingWork {
  int64_t count = 0;
  DemandRef first;
};

// A snapshot's requests and placement groups, by key and by index.
struct PendingIndex {
  explicit PendingIndex(const Demand& demand);

  std::map<WorkKey, PendingWork> by_key;
  std::map<DemandRef, const WorkKey*> keys;
};

// The shape of a request, or the shapes of a placement group's bundles in all its alternatives.
std::vector<const Shape*> ShapesOf(const Demand& demand, DemandRef entry);

}  // namespace autoscaler::reconciler
