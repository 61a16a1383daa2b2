#pragma once

#include <cstdint>

#include "tests/planner/checks/generator.h"

// Work for twelve types in three families, like EC2's c5, m5 and r5, under no limit.
namespace autoscaler::checks {

// It has as much of every resource as any other type.
inline constexpr char kLargestType[] = "r5.64";

// One to five requests of each shape, with memory in any amount up to 8 GiB a CPU.
Case ManyShapes(uint64_t seed, int shapes);

// Placement groups of every strategy, with up to eight bundles each.
Case ManyGroups(uint64_t seed, int groups);

// What the largest type needs at the least, in fractions of nodes.
double LargestNodesNeeded(const Case& input);

Case WithLargestTypeAlone(Case input);

}  // namespace autoscaler::checks
