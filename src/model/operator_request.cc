#include "model/operator_request.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "model/labels.h"
#include "model/offering_ref.h"

namespace autoscaler {
namespace {

// The unused part of `count` bundles of one request (the operator's or the GCS's), which bundles of
// the other request can fit into.
struct SpareRoom {
  Resources resources;
  int64_t count = 0;
  bool is_operators = false;
  // The cluster has or can get these bundles. If not, they cover only bundles of the same shape.
  bool is_obtainable = true;
};

// Never more than `most`.
int64_t CopiesThatFit(const Resources& bundle, const Resources& room, int64_t most) {
  for (const auto& [name, amount] : bundle) {
    if (!amount.IsZero()) most = std::min(most, room.Get(name).ticks() / amount.ticks());
  }
  return most;
}

// How many of the entry's bundles the cluster has, or could get, room for.
int64_t ObtainableCount(const Request& entry, const Policy& policy,
                        const std::set<OfferingKey>& failing, const Snapshot& snapshot) {
  const auto copies = [&](const Resources& total, const Labels& labels) {
    if (!MeetsSelectors(labels, entry.shape.selectors)) return 0.0;
    return static_cast<double>(CopiesThatFit(entry.shape.resources, total, entry.count));
  };
  double on_live_nodes = 0;
  for (const RayNode& node : snapshot.nodes) {
    if (node.IsAlive()) on_live_nodes += copies(node.total, node.labels);
  }
  // By type: the bundles on all its offerings, and the most that one replica holds.
  std::map<const NodeType*, std::pair<double, double>> by_type;
  for (const OfferingRef& offering : OfferingsOf(policy)) {
    const auto fails = [&](const OfferingKey& scope) { return failing.contains(scope); };
    if (!failing.empty() && std::ranges::any_of(offering.Scopes(), fails)) continue;
    const NodeType& type = offering.type();
    const std::optional<double> price = offering.price_per_hour();
    auto replicas = static_cast<double>(std::min(
        {type.max_workers, offering.own_limit().value_or(type.max_workers), policy.max_workers}));
    if (policy.max_price_per_hour && price != 0.0) {
      replicas = std::min(replicas, price ? std::floor(*policy.max_price_per_hour / *price) : 0);
    }
    const double each = type.hosts_per_replica *
                        copies(offering.HostResources(),
                               entry.shape.selectors.empty() ? Labels() : offering.labels());
    auto& [sum, most] = by_type[&type];
    sum += replicas * each;
    most = std::max(most, each);
  }
  double within_limits = 0;
  for (const auto& [type, held] : by_type) {
    const auto replicas = static_cast<double>(std::min(type->max_workers, policy.max_workers));
    within_limits += std::min(held.first, replicas * held.second);
  }
  return static_cast<int64_t>(
      std::min(static_cast<double>(entry.count), std::max(on_live_nodes, within_limits)));
}

// Fits the entry's bundles into the other request's rooms, and returns how many fitted.
int64_t FitIntoRooms(const Request& entry, std::vector<SpareRoom>& rooms) {
  // A room says nothing of the labels that its node will have.
  if (!entry.shape.selectors.empty()) return 0;
  int64_t left = entry.count;
  // Rooms that take bundles are split off and appended to the list.
  for (size_t i = 0; i < rooms.size() && left > 0; ++i) {
    if (rooms[i].is_operators == IsOperators(entry)) continue;
    if (!rooms[i].is_obtainable && rooms[i].resources != entry.shape.resources) continue;
    while (rooms[i].count > 0 && left > 0) {
      const int64_t each = CopiesThatFit(entry.shape.resources, rooms[i].resources, left);
      if (each == 0) break;
      SpareRoom filled = rooms[i];
      filled.count = std::min(filled.count, left / each);
      for (const auto& [name, amount] : entry.shape.resources) {
        filled.resources.Set(name, filled.resources.Get(name) - amount * each);
      }
      rooms[i].count -= filled.count;
      left -= filled.count * each;
      rooms.push_back(std::move(filled));
    }
  }
  return entry.count - left;
}

// The sort key for "largest first": a bundle that can hold another has at least as large a sum.
double SumOfAmounts(const Request* entry) {
  double sum = 0;
  for (const auto& [name, amount] : entry->shape.resources) sum += amount.ToDouble();
  return sum;
}

}  // namespace

std::vector<Request> AddOperatorRequest(const std::vector<Request>& bundles, const Policy& policy,
                                        const std::set<OfferingKey>& failing, Snapshot& snapshot) {
  std::vector<Request>& floor = snapshot.demand.floor;
  const bool has_both = !floor.empty() && !bundles.empty();
  int index = kFirstOperatorIndex;
  for (const Request& bundle : bundles) floor.push_back({bundle.shape, bundle.count, index++});
  if (!has_both) return {};

  std::vector<Request*> largest_first;
  largest_first.reserve(floor.size());
  for (Request& entry : floor) largest_first.push_back(&entry);
  std::ranges::stable_sort(largest_first, std::greater(), SumOfAmounts);
  std::vector<SpareRoom> rooms;
  std::vector<Request> left_out;
  for (Request* entry : largest_first) {
    if (const int64_t covered = FitIntoRooms(*entry, rooms); covered > 0) {
      left_out.push_back({entry->shape, covered, entry->index});
      entry->count -= covered;
    }
    const Shape& shape = entry->shape;
    const int64_t obtainable = ObtainableCount(*entry, policy, failing, snapshot);
    rooms.push_back({shape.resources, obtainable, IsOperators(*entry)});
    if (shape.selectors.empty()) {
      rooms.push_back({shape.resources, entry->count - obtainable, IsOperators(*entry), false});
    }
  }
  std::erase_if(floor, [](const Request& entry) { return entry.count == 0; });
  return left_out;
}

}  // namespace autoscaler
