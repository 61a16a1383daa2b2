#include "catalog/renames.h"

#include <cmath>
#include <set>
#include <tuple>

namespace autoscaler::catalog {

namespace {

// Several types may have the same spec hash; then their max_workers and price break the tie.
const NodeType* FindMostAlike(const Policy& policy, const LaunchedAs& launched_as,
                              std::optional<int64_t> max_workers,
                              const std::set<std::string>& excluded) {
  const auto likeness = [&](const NodeType& type) {
    const double gap =
        std::abs(type.price_per_hour.value_or(0) - launched_as.price_per_hour.value_or(0));
    return std::tuple((type.max_workers > 0) == (max_workers.value_or(1) > 0), gap == 0,
                      type.max_workers == max_workers, -gap);
  };
  const NodeType* best = nullptr;
  for (const NodeType& type : policy.node_types) {
    if (excluded.contains(type.name) || SpecHash(type) != launched_as.spec_hash) continue;
    if (best == nullptr || likeness(type) > likeness(*best)) best = &type;
  }
  return best;
}

}  // namespace

const NodeType* FindTypeLike(const Policy& policy, const LaunchedAs& launched_as) {
  return FindMostAlike(policy, launched_as, std::nullopt, {});
}

std::map<std::string, std::string> FindRenames(
    const TypeSpecs& before, const std::map<std::string, int64_t>& maximums_before,
    const Policy& after) {
  std::set<std::string> taken;
  for (const NodeType& type : after.node_types) {
    const auto same = before.find(type.name);
    if (same != before.end() && same->second.spec_hash == SpecHash(type)) taken.insert(type.name);
  }
  const std::set<std::string> unchanged = taken;
  std::map<std::string, std::string> renames;
  for (const auto& [name, spec] : before) {
    if (unchanged.contains(name)) continue;
    const auto maximum = maximums_before.find(name);
    const NodeType* type = FindMostAlike(
        after, spec,
        maximum == maximums_before.end() ? std::nullopt : std::optional(maximum->second), taken);
    if (type == nullptr) continue;
    renames[name] = type->name;
    taken.insert(type->name);
  }
  return renames;
}

std::optional<OfferingRef> FindFixedHost(const Policy& policy, absl::string_view id) {
  for (const NodeType& type : policy.node_types) {
    for (const Offering& offering : type.offerings) {
      if (offering.limit == 1 && offering.id == id) return OfferingRef(type, &offering);
    }
  }
  return std::nullopt;
}

}  // namespace autoscaler::catalog
