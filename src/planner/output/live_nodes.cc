#include "planner/output/live_nodes.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "planner/input/selector_index.h"

namespace autoscaler::planner {

void LiveNodes::BuildIndex() {
  absl::flat_hash_map<ResourceName, int> dimension_of;
  for (int index = 0; index < std::ssize(workload_.dimensions); ++index) {
    const auto& [name, kind] = workload_.dimensions[index];
    if (kind != Dimension::Kind::kSpread) dimension_of.emplace(name, index);
  }
  const SelectorIndex selectors(workload_.selectors);
  by_dimension_.resize(workload_.dimensions.size());
  by_selector_.resize(workload_.selectors.size());
  for (const RayNode& node : snapshot_.nodes) {
    if (!node.IsAlive()) continue;
    all_.push_back(&node);
    for (const auto& [name, amount] : node.total) {
      const auto found = dimension_of.find(name);
      if (found != dimension_of.end()) by_dimension_[found->second].push_back(&node);
    }
    for (const int selector : selectors.MetBy(node.labels)) by_selector_[selector].push_back(&node);
  }
}

bool LiveNodes::CouldHold(const RayNode& node, const Item& item) const {
  const auto is_enough = [&](const Need& need) {
    if (need.is_quota) return need.ticks <= Amount::kTicksPerUnit || need.ticks == kSpreadTicks;
    return node.total.Get(workload_.dimensions[need.dimension].name).ticks() >= need.ticks;
  };
  const auto matches = [&](const LabelSelector& one) { return Matches(one, node.labels); };
  return std::ranges::all_of(item.needs, is_enough) &&
         (item.selectors.empty() || std::ranges::any_of(item.shape.selectors, matches));
}

const RayNode* LiveNodes::FirstFor(const Item& item) {
  if (!std::exchange(is_indexed_, true)) BuildIndex();
  const Nodes* fewest = &all_;
  for (const Need& need : item.needs) {
    const Nodes& having = by_dimension_[need.dimension];
    if (!need.is_quota && having.size() < fewest->size()) fewest = &having;
  }
  const RayNode* first = nullptr;
  const auto search = [&](const Nodes& nodes) {
    const auto found =
        std::ranges::find_if(nodes, [&](const RayNode* node) { return CouldHold(*node, item); });
    if (found != nodes.end() && (first == nullptr || *found < first)) first = *found;
  };
  if (item.selectors.empty()) search(*fewest);
  for (const int selector : item.selectors) {
    search(by_selector_[selector].size() < fewest->size() ? by_selector_[selector] : *fewest);
  }
  return first;
}

bool LiveNodes::HasHeadStarted() {
  if (!has_head_started_) {
    has_head_started_ = std::ranges::any_of(snapshot_.nodes, [](const RayNode& node) {
      return node.IsHead() && !node.node_id.empty();
    });
  }
  return *has_head_started_;
}

}  // namespace autoscaler::planner
