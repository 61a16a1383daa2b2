#include "planner/input/catalog.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "model/detected_labels.h"
#include "model/resource_kinds.h"

namespace autoscaler::planner {
namespace {

// Weights in CPUs, near the proportions of cloud prices.
constexpr double kAcceleratorWeight = 50;
constexpr double kWeightPerByte = 0.125 / (1 << 30);
constexpr double kCustomResourceWeight = 0.01;
// Each replica costs this share of the cheapest type besides, so that of fleets within 1% of each
// other the smaller wins.
constexpr double kReplicaOverhead = 0.01;
// A free type keeps this share of its weight, so that among free types size still decides.
constexpr double kFreeShare = 1e-4;
// What a spot machine is taken to cost, of its price on demand, where either price is missing.
constexpr double kSpotShare = 0.5;

double WeightOf(const NodeType& type) {
  double weight = 0;
  for (const auto& [name, amount] :
       type.resources.empty() ? type.learned_resources : type.resources) {
    if (name.text() == "CPU") {
      weight += amount.ToDouble();
    } else if (name.text() == "memory") {
      weight += amount.ToDouble() * kWeightPerByte;
    } else if (IsAccelerator(name.text())) {
      weight += amount.ToDouble() * kAcceleratorWeight;
    } else if (!amount.IsZero() && !type.resources.empty()) {
      weight += kCustomResourceWeight;
    }
  }
  return (weight > 0 ? weight : 1) * type.hosts_per_replica;
}

// Custom resources may differ, and so may memory that only one of them lists.
bool AreSameMachine(const NodeType& a, const NodeType& b) {
  const auto is_matched_by = [](const Resources& own, const Resources& other) {
    return std::ranges::all_of(own, [&](const Resources::Entry& entry) {
      const std::string& name = entry.first.text();
      const bool counts =
          name == "CPU" || IsAccelerator(name) || (name == "memory" && other.Has(name)) ||
          (IsAcceleratorModel(name) && std::ranges::any_of(other, [](const auto& theirs) {
             return IsAcceleratorModel(theirs.first.text());
           }));
      return !counts || other.Get(entry.first) == entry.second;
    });
  };
  const Resources& of_a = a.resources.empty() ? a.learned_resources : a.resources;
  const Resources& of_b = b.resources.empty() ? b.learned_resources : b.resources;
  return a.hosts_per_replica == b.hosts_per_replica && is_matched_by(of_a, of_b) &&
         is_matched_by(of_b, of_a);
}

// Weights become prices at the rate that the priced types give, so both kinds can be compared.
void EstimateCosts(Catalog& catalog) {
  double prices = 0;
  double priced_weight = 0;
  for (TypeInfo& type : catalog) {
    type.cost = WeightOf(*type.config) * (type.config->spot ? kSpotShare : 1);
    prices += type.price;
    if (type.price > 0) priced_weight += type.cost;
  }
  for (TypeInfo& type : catalog) {
    if (prices > 0) type.cost *= prices / priced_weight;
    if (type.config->price_per_hour)
      type.cost = type.price > 0 ? type.price : type.cost * kFreeShare;
  }
}

// An estimate can fall on the wrong side of the price of the same machine in the other market.
void KeepSpotBelowOnDemand(Catalog& catalog) {
  for (TypeInfo& spot : catalog) {
    if (!spot.config->spot) continue;
    for (TypeInfo& on_demand : catalog) {
      const NodeType& config = *on_demand.config;
      const bool is_free = config.price_per_hour == 0.0;
      if (config.spot || is_free || (config.price_per_hour && spot.config->price_per_hour) ||
          !AreSameMachine(config, *spot.config)) {
        continue;
      }
      if (spot.config->price_per_hour) {
        on_demand.cost = std::max(on_demand.cost, spot.cost / kSpotShare);
      } else {
        spot.cost = std::min(spot.cost, on_demand.cost * kSpotShare);
      }
    }
  }
}

void SetCosts(Catalog& catalog) {
  EstimateCosts(catalog);
  KeepSpotBelowOnDemand(catalog);
  double cheapest = 0;
  double dearest = 0;
  for (TypeInfo& type : catalog) {
    if (type.config->max_workers == 0) continue;
    cheapest = cheapest == 0 ? type.cost : std::min(cheapest, type.cost);
    dearest = std::max(dearest, type.cost);
  }
  if (dearest == 0) return;
  for (TypeInfo& type : catalog) type.cost = (type.cost + cheapest * kReplicaOverhead) / dearest;
}

}  // namespace

Catalog MakeCatalog(const Policy& policy, const Fleet& fleet) {
  Catalog catalog;
  catalog.reserve(policy.node_types.size());
  for (const NodeType& type : policy.node_types) {
    const auto back_off = fleet.unavailable_types.find(type.name);
    catalog.push_back({
        .config = &type,
        .price = type.price_per_hour.value_or(0),
        // A machine whose GPUs Ray does not see costs as much as one whose GPUs work.
        .has_accelerator = HasAccelerator(type.resources) || HasAccelerator(type.learned_resources),
        .back_off = back_off == fleet.unavailable_types.end() ? nullptr : &back_off->second,
        .lacks_price_for_budget = policy.max_price_per_hour && !type.price_per_hour,
    });
  }
  SetCosts(catalog);
  return catalog;
}

Labels ExpectedLabels(const NodeType& type, const RayNode* sibling) {
  // Earlier sources win, because emplace keeps what is there.
  Labels labels = type.labels;
  labels.emplace("ray.io/node-group", type.name);
  for (const auto& entry : type.HostResources().OverriddenBy(type.first_host_resources)) {
    if (entry.second.IsZero()) continue;
    absl::string_view name = entry.first.text();
    if (absl::ConsumePrefix(&name, "accelerator_type:")) {
      labels.emplace("ray.io/accelerator-type", std::string(name));
    } else if (absl::ConsumePrefix(&name, "TPU-") && absl::ConsumeSuffix(&name, "-head")) {
      labels.emplace("ray.io/tpu-pod-type", std::string(name));
    }
  }
  if (sibling == nullptr) return labels;
  for (const char* key : kDetectedTypeLabels) {
    if (const auto label = sibling->labels.find(key); label != sibling->labels.end()) {
      labels.insert(*label);
    }
  }
  return labels;
}

}  // namespace autoscaler::planner
