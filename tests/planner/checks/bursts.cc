#include "tests/planner/checks/bursts.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "simulator/world/random.h"

namespace autoscaler::checks {
namespace {

constexpr double kLargestCpus = 64;

Resources CpusWithMemory(double cpus, double gibibytes_each) {
  return {{"CPU", cpus}, {"memory", cpus * gibibytes_each * (1 << 30)}};
}

Policy ThreeFamilies() {
  Policy policy{.max_workers = 100'000};
  for (const auto& [family, gibibytes, price] :
       {std::tuple("c5", 2, 0.0425), std::tuple("m5", 4, 0.048), std::tuple("r5", 8, 0.063)}) {
    for (const double cpus : {4.0, 16.0, 32.0, kLargestCpus}) {
      policy.node_types.push_back({.name = absl::StrCat(family, ".", cpus),
                                   .resources = CpusWithMemory(cpus, gibibytes),
                                   .max_workers = policy.max_workers,
                                   .price_per_hour = cpus * price});
    }
  }
  std::ranges::sort(policy.node_types, {}, &NodeType::name);
  return policy;
}

Shape AnyCpuShape(world::Random& random) {
  const double cpus = random.Pick(std::array{1.0, 1.0, 2.0, 4.0});
  return {CpusWithMemory(cpus, 1 + 7 * random.Fraction())};
}

}  // namespace

Case ManyShapes(uint64_t seed, int shapes) {
  world::Random random(seed);
  Case input{.policy = ThreeFamilies()};
  for (int index = 0; index < shapes; ++index) {
    input.snapshot.demand.requests.push_back({AnyCpuShape(random), random.Between(1, 5), index});
  }
  return input;
}

Case ManyGroups(uint64_t seed, int groups) {
  world::Random random(seed);
  Case input{.policy = ThreeFamilies()};
  for (int index = 0; index < groups; ++index) {
    input.snapshot.demand.groups.push_back(
        {.id = absl::StrCat("group-", index),
         .strategy = static_cast<Strategy>(random.Between(0, 3)),
         .alternatives = {{Request{AnyCpuShape(random), random.Between(2, 8)}}},
         .index = index});
  }
  return input;
}

double LargestNodesNeeded(const Case& input) {
  std::vector<Request> all = input.snapshot.demand.requests;
  for (const Group& group : input.snapshot.demand.groups) {
    all.push_back(group.alternatives.front().front());
  }
  double cpus = 0;
  for (const Request& request : all) {
    cpus += request.shape.resources.Get("CPU").ToDouble() * static_cast<double>(request.count);
  }
  return cpus / kLargestCpus;
}

Case WithLargestTypeAlone(Case input) {
  std::erase_if(input.policy.node_types,
                [](const NodeType& type) { return type.name != kLargestType; });
  return input;
}

}  // namespace autoscaler::checks
