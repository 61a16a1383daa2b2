#include "simulator/world/placement.h"

#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_set.h"

namespace autoscaler::world {
namespace {

// Ray's scheduler_spread_threshold and scheduler_top_k_fraction.
constexpr double kSpreadThreshold = 0.5;
constexpr double kTopKFraction = 0.2;

// How many tasks to place by one draw. It is 1 unless there are thousands, which bounds the time.
int64_t TasksPerDraw(int64_t count) {
  constexpr int64_t kMostDraws = 4096;
  return 1 + count / kMostDraws;
}

bool WastesGpuNode(const Shape& shape, const Raylet& node) {
  return node.HasGpus() && shape.resources.Get(Gpu()).IsZero();
}

// The bundles that have no node, the hardest to place first.
std::vector<size_t> MissingBundles(const Work& group, const std::vector<Lease>& leases) {
  std::vector<size_t> missing;
  for (size_t i = 0; i < leases.size(); ++i) {
    if (leases[i].raylet == nullptr) missing.push_back(i);
  }
  std::ranges::stable_sort(missing, std::greater(), [&](size_t i) {
    const Resources& resources = group.bundles[i].resources;
    return std::tuple(resources.Get(Gpu()), resources.size(), resources.Get(Cpu()));
  });
  return missing;
}

Raylet* ChooseForBundle(const Shape& bundle, Strategy strategy, const std::vector<Raylet*>& nodes,
                        const absl::flat_hash_set<const Raylet*>& used) {
  const bool spreads = strategy == Strategy::kSpread || strategy == Strategy::kStrictSpread;
  Raylet* best = nullptr;
  int best_penalty = 0;
  for (Raylet* node : nodes) {
    if (node->Room(bundle) == 0) continue;
    const bool shared = used.contains(node);
    if (shared && strategy == Strategy::kStrictSpread) continue;
    const bool against_strategy = !used.empty() && shared == spreads;
    const int penalty = (against_strategy ? 2 : 0) + (WastesGpuNode(bundle, *node) ? 1 : 0);
    if (penalty == 0) return node;
    if (best == nullptr || penalty < best_penalty) {
      best = node;
      best_penalty = penalty;
    }
  }
  return best;
}

bool PlaceEach(const Work& group, const std::vector<size_t>& missing,
               const std::vector<Raylet*>& nodes, std::vector<Lease>& leases) {
  absl::flat_hash_set<const Raylet*> used;
  for (const Lease& lease : leases) {
    if (lease.raylet != nullptr) used.insert(lease.raylet);
  }
  for (const size_t bundle : missing) {
    Raylet* node = ChooseForBundle(group.bundles[bundle], group.strategy, nodes, used);
    if (node == nullptr) {
      for (const size_t placed : missing) {
        if (leases[placed].raylet != nullptr) leases[placed].GiveBack();
      }
      return false;
    }
    leases[bundle] = node->Take(group.bundles[bundle].resources, 1);
    used.insert(node);
  }
  return true;
}

}  // namespace

std::vector<Lease> TaskPlacer::Place(const Work& work, int64_t count,
                                     const std::vector<Raylet*>& nodes, size_t cluster_size) {
  const Shape& shape = work.shape;
  std::vector<Choice> choices;
  for (Raylet* node : nodes) {
    if (const int64_t room = node->Room(shape); room > 0) choices.push_back({node, room});
  }
  std::ranges::sort(choices, {}, [](const Choice& choice) { return choice.node->rank(); });
  const auto with_room = [&](bool spares_gpu_nodes) {
    std::vector<Choice*> found;
    for (Choice& choice : choices) {
      const bool is_spared = spares_gpu_nodes && WastesGpuNode(shape, *choice.node);
      if (choice.taken < choice.room && !is_spared) found.push_back(&choice);
    }
    return found;
  };
  if (work.strategy == Strategy::kSpread) {
    RoundRobin(with_room(false), count);
  } else if (work.is_actor && shape.resources.empty()) {
    AtRandom(with_room(false), count);
  } else {
    Hybrid(shape.resources, cluster_size, with_room(true), count);
    Hybrid(shape.resources, cluster_size, with_room(false), count);
  }
  std::vector<Lease> leases;
  for (const Choice& choice : choices) {
    if (choice.taken > 0) leases.push_back(choice.node->Take(shape.resources, choice.taken));
  }
  return leases;
}

// Nodes that are less than half used are equally good, and of the others the least used is best.
// The head is chosen if it is among the best, and otherwise one of the first fifth at random.
void TaskPlacer::Hybrid(const Resources& each, size_t cluster_size, std::vector<Choice*> choices,
                        int64_t& count) {
  const auto update_score = [&](Choice& choice) {
    const double utilization = choice.node->Utilization(each, choice.taken);
    choice.score = utilization < kSpreadThreshold ? 0 : utilization;
  };
  const auto key = [](const Choice* choice) {
    return std::tuple(choice->score, !choice->node->is_head(), choice->node->rank());
  };
  for (Choice* choice : choices) update_score(*choice);
  std::ranges::sort(choices, {}, key);
  const auto top_k =
      std::max<int64_t>(1, static_cast<int64_t>(static_cast<double>(cluster_size) * kTopKFraction));
  const int64_t per_draw = TasksPerDraw(count);
  while (count > 0 && !choices.empty()) {
    const int64_t last =
        choices.front()->node->is_head() ? 0 : std::min(top_k, std::ssize(choices)) - 1;
    const auto drawn = choices.begin() + random_.Between(0, last);
    Choice& choice = **drawn;
    const int64_t taken = std::min({count, per_draw, choice.room - choice.taken});
    choice.taken += taken;
    count -= taken;
    if (choice.taken == choice.room) {
      choices.erase(drawn);
      continue;
    }
    update_score(choice);
    std::rotate(drawn, drawn + 1,
                std::ranges::upper_bound(drawn + 1, choices.end(), key(&choice), {}, key));
  }
}

void TaskPlacer::RoundRobin(std::vector<Choice*> choices, int64_t& count) {
  std::ranges::rotate(
      choices, std::ranges::upper_bound(choices, last_spread_, {},
                                        [](const Choice* choice) { return choice->node->rank(); }));
  while (count > 0 && !choices.empty()) {
    const int64_t turns = std::max<int64_t>(1, count / std::ssize(choices));
    for (Choice* choice : choices) {
      if (count == 0) return;
      const int64_t taken = std::min(turns, choice->room - choice->taken);
      choice->taken += taken;
      count -= taken;
      last_spread_ = choice->node->rank();
    }
    std::erase_if(choices, [](const Choice* choice) { return choice->taken == choice->room; });
  }
}

void TaskPlacer::AtRandom(const std::vector<Choice*>& choices, int64_t& count) {
  const int64_t per_draw = TasksPerDraw(count);
  while (count > 0 && !choices.empty()) {
    const int64_t taken = std::min(count, per_draw);
    random_.Pick(choices)->taken += taken;
    count -= taken;
  }
}

bool PlaceBundles(const Work& group, const std::vector<Raylet*>& nodes,
                  std::vector<Lease>& leases) {
  const std::vector<size_t> missing = MissingBundles(group, leases);
  if (group.strategy != Strategy::kStrictPack) return PlaceEach(group, missing, nodes, leases);
  return std::ranges::any_of(nodes, [&](Raylet* node) {
    return node->Room(group.bundles[missing.front()]) > 0 &&
           PlaceEach(group, missing, {node}, leases);
  });
}

}  // namespace autoscaler::world
