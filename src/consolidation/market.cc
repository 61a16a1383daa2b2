#include "consolidation/market.h"

#include <algorithm>

#include "consolidation/free_room.h"
#include "planner/cheapest_fleet.h"
#include "planner/input/offerings.h"

namespace autoscaler::consolidation {
namespace {

constexpr size_t kMostRemembered = 50'000;

}  // namespace

void Market::Open(const Policy& policy, const Fleet& terms) {
  if (policy == policy_ && terms.unavailable_offerings == fleet_.unavailable_offerings &&
      terms.surcharges == fleet_.surcharges &&
      purchases_.size() + shapes_.size() < kMostRemembered) {
    return;
  }
  *this = {};
  policy_ = policy;
  fleet_ = terms;
  const planner::Offerings offerings = planner::ListAllOfferings(policy);
  const auto lower = [](auto& costs, const auto& key, double cost) {
    double& least = costs.try_emplace(key, cost).first->second;
    least = std::min(least, cost);
  };
  const auto is_pool = [](const OfferingRef& one) { return one.family_offering() && one.spot(); };
  std::map<std::pair<int, Resources>, double> pool_costs;
  for (const planner::OfferingInfo& offering : offerings) {
    if (offering.type().max_workers > 0)
      lower(cost_by_size_, offering.HostResources(), offering.cost);
    if (is_pool(offering)) {
      lower(pool_costs, std::pair(offering.type_index, offering.resources()), offering.cost);
    }
  }
  for (const planner::OfferingInfo& offering : offerings) {
    costs_[offering.key()] =
        is_pool(offering) ? pool_costs[{offering.type_index, offering.resources()}] : offering.cost;
  }
}

int Market::IdOf(const Shape& shape) {
  const auto [entry, is_new] = ids_.try_emplace(shape, static_cast<int>(shapes_.size()));
  if (!is_new) return entry->second;
  std::optional<double> least;
  for (const auto& [size, cost] : cost_by_size_) {
    const int64_t units = UnitsThatFit(size, shape.resources);
    if (units == 0) continue;
    const double share = cost / static_cast<double>(units);
    least = std::min(share, least.value_or(share));
  }
  shapes_.push_back(shape);
  shares_.push_back(least.value_or(0));
  return entry->second;
}

const std::optional<Purchase>& Market::Buy(const std::vector<int>& units) {
  const auto [entry, is_new] = purchases_.try_emplace(units);
  if (!is_new) return entry->second;
  // A request's index is the position of its first unit.
  Snapshot snapshot;
  std::vector<Request>& requests = snapshot.demand.requests;
  for (int unit = 0; unit < std::ssize(units); ++unit) {
    if (unit == 0 || units[unit] != units[unit - 1]) {
      requests.push_back({shapes_[units[unit]], 0, unit});
    }
    ++requests.back().count;
  }
  const planner::CheapestFleet fleet =
      planner::FindCheapestFleet(policy_, snapshot, fleet_, /*spreads_spot=*/true);
  if (!fleet.holds_all) return entry->second;

  Purchase& purchase = entry->second.emplace();
  purchase.node_of_unit.resize(units.size());
  std::vector<size_t> placed(units.size());
  for (const Placement& placement : fleet.placements) {
    for (int64_t node = 0; node < placement.new_nodes; ++node) {
      for (const Holding& holding : placement.holds) {
        const int first = holding.demand.index;
        for (int64_t i = 0; i < holding.count; ++i) {
          purchase.node_of_unit[first + placed[first]++] = purchase.nodes.size();
        }
      }
      purchase.nodes.push_back({placement.node_type, placement.offering});
      purchase.cost += CostOf(purchase.nodes.back());
    }
  }
  return entry->second;
}

}  // namespace autoscaler::consolidation
