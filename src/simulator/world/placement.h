#pragma once

#include <cstdint>
#include <vector>

#include "simulator/world/random.h"
#include "simulator/world/raylet.h"
#include "simulator/world/work.h"

// Where Ray would put work. It is greedy, and knows nothing of the autoscaler's plan.
namespace autoscaler::world {

// Ray's policies for tasks and actors, all of which are submitted on the head.
class TaskPlacer {
 public:
  explicit TaskPlacer(uint64_t seed) : random_(seed) {}

  // Places up to `count` of the work on `nodes`. The cluster has `cluster_size` nodes in all.
  std::vector<Lease> Place(const Work& work, int64_t count, const std::vector<Raylet*>& nodes,
                           size_t cluster_size);

 private:
  struct Choice {
    Raylet* node;
    int64_t room;
    int64_t taken = 0;
    double score = 0;
  };

  // Each takes from `count` what it places. `choices` are in order of rank, and all have room.
  void Hybrid(const Resources& each, size_t cluster_size, std::vector<Choice*> choices,
              int64_t& count);
  void RoundRobin(std::vector<Choice*> choices, int64_t& count);
  void AtRandom(const std::vector<Choice*>& choices, int64_t& count);

  Random random_;
  // The rank of the node that SPREAD chose last.
  uint64_t last_spread_ = 0;
};

// `leases` has an entry for each bundle. Fills in all those that have no raylet, or none of them.
bool PlaceBundles(const Work& group, const std::vector<Raylet*>& nodes, std::vector<Lease>& leases);

}  // namespace autoscaler::world
