#include "tests/planner/checks/scatter.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "simulator/world/random.h"

namespace autoscaler::checks {
namespace {

void Join(const NodeType& type, Case& input) {
  const std::string id = absl::StrCat("i-", input.fleet.replicas.size());
  input.fleet.replicas.push_back(
      {.instance_id = id, .node_type = type.name, .nodes = {input.snapshot.nodes.size()}});
  input.snapshot.nodes.push_back({.instance_id = id,
                                  .node_type = type.name,
                                  .total = type.resources,
                                  .available = type.resources});
}

bool TakeOne(Request& request, RayNode& node) {
  const auto fits = [&](const Resources::Entry& need) {
    return need.second <= node.available.Get(need.first);
  };
  if (request.count == 0 || !std::ranges::all_of(request.shape.resources, fits)) return false;
  for (const auto& [name, amount] : request.shape.resources) {
    node.available.Set(name, node.available.Get(name) - amount);
  }
  --request.count;
  return true;
}

// Takes the pairs of a request and a node in any order, and ends when nothing more fits anywhere.
void Scatter(world::Random& random, Snapshot& snapshot) {
  std::vector<std::pair<Request*, RayNode*>> open;
  for (Request& request : snapshot.demand.requests) {
    for (RayNode& node : snapshot.nodes) open.emplace_back(&request, &node);
  }
  const bool fills_to_the_brim = random.Chance(0.7);
  while (!open.empty()) {
    std::swap(open[random.Between(0, std::ssize(open) - 1)], open.back());
    bool took = TakeOne(*open.back().first, *open.back().second);
    while (took && fills_to_the_brim) took = TakeOne(*open.back().first, *open.back().second);
    if (!took) open.pop_back();
  }
}

}  // namespace

int64_t LeftWaitingWhenScattered(Case input, uint64_t seed) {
  world::Random random(seed);
  for (Plan plan = input.Planned(); !plan.launch.empty(); plan = input.Planned()) {
    for (const auto& [name, target] : plan.launch) {
      for (int64_t i = 0; i < target.count; ++i) Join(*input.policy.FindType(name), input);
    }
    Scatter(random, input.snapshot);
  }
  int64_t waiting = 0;
  for (const Request& request : input.snapshot.demand.requests) waiting += request.count;
  return waiting;
}

}  // namespace autoscaler::checks
