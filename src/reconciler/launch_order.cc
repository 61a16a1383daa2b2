// Ray fills whatever node joins first with whatever is queued. Work that was planned for a small
// node then takes a large one, and keeps it for as long as it runs. So small nodes get a head
// start.

#include <algorithm>
#include <ranges>
#include <utility>

#include "model/resource_kinds.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// Boots of one cloud differ by about this share.
constexpr double kHeadStart = 0.2;

// How long ago the last of the placement's nodes was launched. Zero if one is yet to be.
absl::Duration AgeOf(const Round& round, const Placement& placement) {
  const auto node = placement.instance_ids.empty()
                        ? round.state.nodes.end()
                        : round.state.nodes.find(placement.instance_ids.back());
  return node == round.state.nodes.end() ? absl::ZeroDuration()
                                         : round.now - node->second.record.created_at;
}

}  // namespace

std::set<std::string> TypesThatFollow(const Round& round, DemandHistory& history) {
  const State& state = round.state;
  std::map<std::string, absl::Time> held_before = std::exchange(history.following_since, {});
  if (state.plan.limit_may_bind || state.boot_times.empty()) return {};
  const absl::Duration head_start =
      std::ranges::min(state.boot_times | std::views::values) * kHeadStart;
  std::set<std::string> types;
  for (const auto& [name, target] : state.plan.launch) {
    const NodeType& large = *state.policy.FindType(name);
    if (large.consolidation == Consolidation::kNone || target.unpaced > 0 ||
        !large.price_per_hour) {
      continue;
    }
    const Resources room = large.HostResources();
    const auto might_take = [&](const Placement& placement) {
      if (placement.new_nodes == 0 && !placement.booting) return false;
      const NodeType* small = state.policy.FindType(placement.node_type);
      if (small == nullptr || !small->price_per_hour ||
          *small->price_per_hour >= *large.price_per_hour ||
          AgeOf(round, placement) >= head_start) {
        return false;
      }
      return std::ranges::any_of(placement.holds, [&](const Holding& holding) {
        const std::vector<const Shape*> shapes = ShapesOf(state.snapshot.demand, holding.demand);
        return holding.demand.kind == DemandKind::kRequest && !shapes.empty() &&
               Covers(room, shapes[0]->resources);
      });
    };
    if (std::ranges::none_of(state.plan.placements, might_take)) continue;
    const absl::Time since = history.following_since[name] =
        held_before.try_emplace(name, round.now).first->second;
    if (round.now - since < head_start) types.insert(name);
  }
  return types;
}

}  // namespace autoscaler::reconciler
