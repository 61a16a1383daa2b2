#include "tests/planner/checks/generator.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "simulator/world/random.h"

namespace autoscaler::checks {
namespace {

using world::Random;

constexpr double kBytesPerGiB = 1 << 30;

template <typename... Numbers>
double OneOf(Random& random, Numbers... numbers) {
  return random.Pick(std::array{static_cast<double>(numbers)...});
}

Resources Sized(double cpus, double gibibytes, double gpus) {
  Resources resources{{"CPU", cpus}, {"memory", gibibytes * kBytesPerGiB}};
  return gpus > 0 ? resources.OverriddenBy({{"GPU", gpus}}) : resources;
}

NodeType AnyType(Random& random, int number) {
  NodeType type{.name = absl::StrCat("type-", number),
                .resources = Sized(OneOf(random, 2, 4, 8, 16), OneOf(random, 8, 16, 64),
                                   OneOf(random, 0, 0, 0, 1, 2, 4)),
                .labels = {{"zone", random.Chance(0.5) ? "a" : "b"}},
                .max_workers = random.Chance(0.5) ? 100 : random.Between(1, 5),
                .hosts_per_replica = random.Chance(0.1) ? 3 : 1,
                .priority = random.Chance(0.1) ? 1 : 0};
  if (type.hosts_per_replica > 1) type.first_host_resources = {{"leader", 1}};
  if (random.Chance(0.2)) type.min_workers = 1;
  if (random.Chance(0.8)) type.price_per_hour = static_cast<double>(random.Between(1, 40)) / 10;
  return type;
}

Shape AnyShape(Random& random) {
  Shape shape{Sized(OneOf(random, 0.25, 1, 1, 2, 3, 6), OneOf(random, 1, 2, 5, 12),
                    OneOf(random, 0, 0, 0, 0, 0, 0, 0.3, 0.6, 1, 2))};
  if (random.Chance(0.05)) shape.resources.Set("leader", Amount::Units(1));
  if (random.Chance(0.1)) {
    shape.resources.Set("node:__internal_implicit_resource_app", Amount::FromTicks(5'000));
  }
  if (random.Chance(0.2)) shape.selectors.push_back({{"zone", random.Chance(0.3), {"a"}}});
  if (random.Chance(0.1)) shape.selectors.push_back({{"zone", false, {"b"}}});
  return shape;
}

std::vector<Request> AnyRequests(Random& random, int64_t shapes, int64_t most) {
  std::vector<Request> requests;
  for (int index = 0; index < shapes; ++index) {
    const bool repeats = index > 0 && random.Chance(0.1);
    requests.push_back(
        {repeats ? requests.front().shape : AnyShape(random), random.Between(1, most), index});
  }
  return requests;
}

void AddGroups(Random& random, Demand& demand) {
  for (int64_t kinds = random.Between(1, 3); kinds > 0; --kinds) {
    Group group{.strategy = static_cast<Strategy>(random.Between(0, 3))};
    do {
      group.alternatives.push_back(AnyRequests(random, random.Between(1, 2), 3));
      for (Request& bundle : group.alternatives.back()) {
        bundle.shape.selectors.resize(std::min<size_t>(bundle.shape.selectors.size(), 1));
      }
    } while (random.Chance(0.15));
    for (int64_t copies = random.Between(1, 3); copies > 0; --copies) {
      group.index = static_cast<int>(demand.groups.size());
      group.id = absl::StrCat("group-", group.index);
      demand.groups.push_back(group);
    }
  }
}

void AddReplica(Random& random, Case& input) {
  const NodeType& type = random.Pick(input.policy.node_types);
  Replica replica{absl::StrCat("i-", input.fleet.replicas.size()), type.name};
  const NodeStatus status = random.Chance(0.5) ? NodeStatus::kBusy : NodeStatus::kIdle;
  if (random.Chance(0.3)) replica.state = ReplicaState::kBooting;
  if (random.Chance(0.05)) replica.state = ReplicaState::kLeaving;
  for (int host = 0; host < type.hosts_per_replica && replica.state != ReplicaState::kBooting;
       ++host) {
    RayNode node{
        .instance_id = absl::StrCat(replica.instance_id, "/", host),
        .node_type = type.name,
        .status = replica.state == ReplicaState::kLeaving ? NodeStatus::kDraining : status,
        .total = type.resources.OverriddenBy(host == 0 ? type.first_host_resources : Resources()),
        .labels = type.labels};
    node.available = node.total;
    if (status == NodeStatus::kIdle) {
      node.idle_for = absl::Seconds(random.Between(0, 900));
    } else {
      for (const auto& [name, total] : node.total) {
        node.available.Set(name, Amount::FromTicks(total.ticks() / 4 * random.Between(0, 4)));
      }
      if (random.Chance(0.2)) node.group_ids.emplace_back("group-0");
    }
    replica.nodes.push_back(input.snapshot.nodes.size());
    input.snapshot.nodes.push_back(std::move(node));
  }
  input.fleet.replicas.push_back(std::move(replica));
}

// Leaves the memory of some types to be detected, and has the nodes of others show less of it.
void BlurTypes(Random& random, Case& input) {
  for (NodeType& type : input.policy.node_types) {
    type.launch_for_cpu_work = random.Chance(0.2);
    type.spot = random.Chance(0.2);
    const Amount memory = type.resources.Get("memory");
    if (random.Chance(0.1)) {
      type.learned_resources.Set("memory", Amount::FromTicks(memory.ticks() / 2));
    } else if (random.Chance(0.2)) {
      Resources declared;
      for (const auto& [name, amount] : type.resources) {
        if (name.text() != "memory") declared.Set(name, amount);
      }
      type.resources = declared;
      if (random.Chance(0.3)) type.learned_resources.Set("memory", memory);
    }
  }
}

Policy CloudLikePolicy(Random& random) {
  Policy policy{.max_workers = 1'000'000};
  // CPUs, GiB and GPUs.
  constexpr std::array<std::array<double, 3>, 10> kSizes = {{{2, 8, 0},
                                                             {8, 32, 0},
                                                             {64, 256, 0},
                                                             {16, 32, 0},
                                                             {36, 72, 0},
                                                             {8, 64, 0},
                                                             {32, 256, 0},
                                                             {4, 16, 1},
                                                             {8, 64, 2},
                                                             {48, 192, 4}}};
  for (const auto& [cpus, gibibytes, gpus] : kSizes) {
    const double list_price = 0.035 * cpus + 0.0035 * gibibytes + 0.4 * gpus;
    policy.node_types.push_back({.name = absl::StrCat("type-", policy.node_types.size()),
                                 .resources = Sized(cpus, gibibytes, gpus),
                                 .max_workers = 100'000,
                                 .price_per_hour = list_price * (0.9 + 0.3 * random.Fraction())});
  }
  return policy;
}

}  // namespace

Case AnyCase(uint64_t seed) {
  Random random(seed);
  Case input;
  Policy& policy = input.policy;
  for (int number = static_cast<int>(random.Between(0, 3)); number < 4; ++number) {
    policy.node_types.push_back(AnyType(random, number));
    if (random.Chance(0.1))
      input.fleet.unavailable_types[policy.node_types.back().name] = "sold out";
  }
  policy.max_workers = random.Chance(0.6) ? 1000 : random.Between(4, 12);
  if (random.Chance(0.1)) policy.min_workers = random.Between(1, 4);
  if (random.Chance(0.2)) policy.max_price_per_hour = static_cast<double>(random.Between(2, 30));
  for (int64_t replicas = random.Between(0, 6); replicas > 0; --replicas) AddReplica(random, input);
  Demand& demand = input.snapshot.demand;
  demand.requests = AnyRequests(random, random.Between(0, 4), random.Chance(0.2) ? 60 : 6);
  if (random.Chance(0.4)) AddGroups(random, demand);
  if (random.Chance(0.2)) demand.floor = AnyRequests(random, random.Between(1, 2), 12);
  BlurTypes(random, input);
  return input;
}

Case TinyCase(uint64_t seed) {
  Random random(seed);
  Case input;
  for (int number = static_cast<int>(random.Between(0, 2)); number < 4; ++number) {
    input.policy.node_types.push_back({
        .name = absl::StrCat("type-", number),
        .resources = Sized(static_cast<double>(random.Between(2, 12)),
                           static_cast<double>(random.Between(4, 24)), 0),
        .max_workers = random.Chance(0.6) ? 10 : random.Between(1, 2),
        .price_per_hour = static_cast<double>(random.Between(2, 20)) / 4,
    });
  }
  input.policy.max_workers = random.Chance(0.6) ? 10 : random.Between(1, 3);
  if (random.Chance(0.2))
    input.policy.max_price_per_hour = static_cast<double>(random.Between(2, 8));
  std::vector<Request>& requests = input.snapshot.demand.requests;
  for (int64_t left = random.Between(2, 7); left > 0; left -= requests.back().count) {
    requests.push_back({{Sized(static_cast<double>(random.Between(1, 6)),
                               static_cast<double>(random.Between(1, 10)), 0)},
                        random.Between(1, std::min<int64_t>(left, 3)),
                        static_cast<int>(requests.size())});
  }
  return input;
}

Case MixedWorkload(uint64_t seed, int shapes, int64_t requests) {
  Random random(seed);
  Case input{.policy = CloudLikePolicy(random)};
  for (int index = 0; index < shapes; ++index) {
    const double cpus = OneOf(random, 0.5, 1, 1, 2, 3, 4, 6, 8);
    const auto gibibytes =
        static_cast<double>(2 * random.Between(1, static_cast<int64_t>(4 * cpus)));
    const double gpus = random.Chance(0.33) ? OneOf(random, 0.5, 1, 1, 2) : 0;
    input.snapshot.demand.requests.push_back(
        {{Sized(cpus, gibibytes, gpus)}, random.Between(1, 2 * requests / shapes), index});
  }
  return input;
}

Case GroupWorkload(uint64_t seed) {
  Random random(seed);
  Case input{.policy = CloudLikePolicy(random)};
  const std::array<Resources, 3> bundles = {Resources{{"CPU", 1}}, Resources{{"CPU", 4}},
                                            Resources{{"CPU", 2}, {"GPU", 1}}};
  for (int index = 0; index < 300; ++index) {
    input.snapshot.demand.groups.push_back(
        {.id = absl::StrCat("group-", index),
         .strategy = static_cast<Strategy>(random.Between(0, 3)),
         .alternatives = {{Request{{random.Pick(bundles)}, random.Between(2, 4)}}},
         .index = index});
  }
  return input;
}

Case After(Case before, const Plan& plan) {
  std::vector<Replica>& replicas = before.fleet.replicas;
  for (const Removal& removal : plan.terminate) {
    std::ranges::find(replicas, removal.instance_id, &Replica::instance_id)->state =
        ReplicaState::kLeaving;
  }
  for (const auto& [type, target] : plan.launch) {
    for (int64_t i = 0; i < target.count; ++i) {
      replicas.push_back({absl::StrCat("i-", replicas.size()), type, ReplicaState::kBooting});
    }
  }
  return before;
}

}  // namespace autoscaler::checks
