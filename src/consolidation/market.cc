#include "consolidation/market.h"

#include <algorithm>

#include "consolidation/free_room.h"
#include "planner/cheapest_fleet.h"
#include "planner/input/offerings.h"

namespace autoscaler::consolidation {
namespace {

constexpr size_t kMostRemembered = 50'000;

}  // namespace

void Market::Open(const Policy& policy, const std::set<OfferingKey>& unavailable) {
  if (policy == policy_ && unavailable == unavailable_ &&
      purchases_.size() + shapes_.size() < kMostRemembered) {
    return;
  }
  *this = {};
  policy_ = policy;
  unavailable_ = unavailable;
  for (const OfferingKey& key : unavailable) fleet_.unavailable_offerings[key] = "";
  for (const planner::OfferingInfo& offering : planner::ListOfferings(policy, fleet_)) {
    costs_[offering.key()] = offering.cost;
  }
}

int Market::IdOf(const Shape& shape) {
  const auto [entry, is_new] = ids_.try_emplace(shape, static_cast<int>(shapes_.size()));
  if (!is_new) return entry->second;
  std::optional<double> least;
  for (const OfferingRef& offering : OfferingsOf(policy_)) {
    const int64_t units = UnitsThatFit(offering.HostResources(), shape.resources);
    if (units == 0 || offering.type().max_workers == 0) continue;
    const double share = CostOf(offering.key()) / static_cast<double>(units);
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
  const planner::CheapestFleet fleet = planner::FindCheapestFleet(policy_, snapshot, fleet_);
  if (!fleet.holds_all) return entry->second;

  Purchase& purchase = entry->second.emplace();
  purchase.cost = fleet.cost;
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
    }
  }
  return entry->second;
}

}  // namespace autoscaler::consolidation
