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

bool MightTakeWorkOfSmaller(const Round& round, const OfferingRef& large,
                            absl::Duration head_start) {
  const State& state = round.state;
  const Resources room = large.HostResources();
  return std::ranges::any_of(state.plan.placements, [&](const Placement& placement) {
    if (placement.new_nodes == 0 && !placement.booting) return false;
    const auto small = FindOffering(state.policy, {placement.node_type, placement.offering});
    if (!small || !small->price_per_hour() || small->price_per_hour() >= large.price_per_hour() ||
        AgeOf(round, placement) >= head_start) {
      return false;
    }
    // Spot pools of one size differ in price too.
    if (&small->type() == &large.type() && Covers(small->resources(), large.resources()))
      return false;
    return std::ranges::any_of(placement.holds, [&](const Holding& holding) {
      const std::vector<const Shape*> shapes = ShapesOf(state.snapshot.demand, holding.demand);
      return holding.demand.kind == DemandKind::kRequest && !shapes.empty() &&
             Covers(room, shapes[0]->resources);
    });
  });
}

}  // namespace

bool LaunchMixesSizes(const Round& round) {
  for (const auto& [name, target] : round.state.plan.launch) {
    for (const auto& [id, count] : target.offerings) {
      const OfferingRef large = *FindOffering(round.state.policy, {name, id});
      if (MightTakeWorkOfSmaller(round, large, absl::InfiniteDuration())) return true;
    }
  }
  return false;
}

std::set<OfferingKey> OfferingsThatFollow(const Round& round, DemandHistory& history) {
  const State& state = round.state;
  std::map<OfferingKey, absl::Time> held_before = std::exchange(history.following_since, {});
  if (state.plan.limit_may_bind || state.boot_times.empty()) return {};
  const absl::Duration head_start =
      std::ranges::min(state.boot_times | std::views::values) * kHeadStart;
  std::set<OfferingKey> offerings;
  for (const auto& [name, target] : state.plan.launch) {
    for (const auto& [id, count] : target.offerings) {
      const OfferingKey key{name, id};
      const OfferingRef large = *FindOffering(state.policy, key);
      if (large.type().consolidation == Consolidation::kNone ||
          target.unpaced_offerings.contains(id) ||
          !MightTakeWorkOfSmaller(round, large, head_start)) {
        continue;
      }
      const absl::Time since = history.following_since[key] =
          held_before.try_emplace(key, round.now).first->second;
      if (round.now - since < head_start) offerings.insert(key);
    }
  }
  return offerings;
}

}  // namespace autoscaler::reconciler
