#include "simulator/world/placement.h"

#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_set.h"

namespace autoscaler::world {
namespace {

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

std::vector<Lease> PlaceTasks(const Shape& shape, int64_t count,
                              const std::vector<Raylet*>& nodes) {
  std::vector<Lease> leases;
  for (const bool last_resort : {false, true}) {
    for (const bool to_the_brim : {false, true}) {
      for (Raylet* node : nodes) {
        if (count == 0) return leases;
        if (WastesGpuNode(shape, *node) != last_resort) continue;
        const int64_t taken =
            std::min(count, to_the_brim ? node->Room(shape) : node->RoomBelowHalf(shape));
        if (taken > 0) leases.push_back(node->Take(shape.resources, taken));
        count -= taken;
      }
    }
  }
  return leases;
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
