#include "planner/input/offerings.h"

#include <algorithm>
#include <map>

#include "absl/strings/strip.h"
#include "model/labels.h"
#include "model/resource_kinds.h"
#include "planner/cutting_stock/room.h"
#include "planner/input/shortlist.h"

namespace autoscaler::planner {
namespace {

// For WeightOf.
constexpr double kAcceleratorWeight = 50;
constexpr double kWeightPerByte = 0.125 / (1 << 30);
constexpr double kCustomResourceWeight = 0.01;
// This share of the cheapest offering's cost is added to every replica, so that of two fleets
// within 1% of each other the one with fewer replicas wins.
constexpr double kReplicaOverhead = 0.01;
// Takes its place for Fleet::prefers_small_nodes.
constexpr double kReplicaBonus = -0.002;
// A free offering keeps this share of its weight, so that size still decides among free ones.
constexpr double kFreeShare = 1e-4;
// The assumed ratio of the spot price to the on-demand price, where either is missing.
constexpr double kSpotShare = 0.5;

const Resources& NominalResources(const OfferingRef& offering) {
  return offering.resources().empty() ? offering.learned_resources() : offering.resources();
}

// Custom resources may differ, and so may memory that only one of them lists.
bool AreSameMachine(const OfferingRef& a, const OfferingRef& b) {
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
  const Resources& of_a = NominalResources(a);
  const Resources& of_b = NominalResources(b);
  return a.type().hosts_per_replica == b.type().hosts_per_replica && is_matched_by(of_a, of_b) &&
         is_matched_by(of_b, of_a);
}

// An unpriced offering costs its weight times the price per weight of the priced offerings.
void EstimateCosts(Offerings& offerings) {
  double prices = 0;
  double priced_weight = 0;
  for (OfferingInfo& offering : offerings) {
    offering.cost = WeightOf(offering) * (offering.spot() ? kSpotShare : 1);
    prices += offering.price;
    if (offering.price > 0) priced_weight += offering.cost;
  }
  for (OfferingInfo& offering : offerings) {
    if (prices > 0) offering.cost *= prices / priced_weight;
    if (offering.price_per_hour()) {
      offering.cost = offering.price > 0 ? offering.price : offering.cost * kFreeShare;
    }
  }
}

// An estimated cost could make a spot machine look dearer than the same machine on demand.
void KeepSpotBelowOnDemand(Offerings& offerings) {
  const auto has_price = [](const OfferingInfo& info) { return info.price_per_hour().has_value(); };
  if (std::ranges::all_of(offerings, has_price)) return;
  const auto cpus_of = [](const OfferingInfo& info) { return NominalResources(info).Get("CPU"); };
  std::map<Amount, std::vector<OfferingInfo*>> on_demand_by_cpus;
  for (OfferingInfo& info : offerings) {
    if (!info.spot()) on_demand_by_cpus[cpus_of(info)].push_back(&info);
  }
  for (OfferingInfo& spot : offerings) {
    if (!spot.spot()) continue;
    for (OfferingInfo* candidate : on_demand_by_cpus[cpus_of(spot)]) {
      OfferingInfo& on_demand = *candidate;
      const std::optional<double> price = on_demand.price_per_hour();
      if (price == 0.0 || (price && spot.price_per_hour()) || !AreSameMachine(on_demand, spot)) {
        continue;
      }
      if (spot.price_per_hour()) {
        on_demand.cost = std::max(on_demand.cost, spot.cost / kSpotShare);
      } else {
        spot.cost = std::min(spot.cost, on_demand.cost * kSpotShare);
      }
    }
  }
}

const std::string* FindBackoff(const Fleet& fleet, const OfferingInfo& offering) {
  const auto of_type = fleet.unavailable_types.find(offering.type().name);
  if (of_type != fleet.unavailable_types.end()) return &of_type->second;
  return offering.family_offering() ? offering.backoff
                                    : FindInScopes(fleet.unavailable_offerings, offering);
}

// Sets the fields that follow from the offering, and the costs.
Offerings Completed(Offerings offerings, const Policy& policy, const Fleet& fleet) {
  for (OfferingInfo& info : offerings) {
    const NodeType& type = info.type();
    const bool shares_limit = type.offerings.size() > 1 && type.max_workers > 0;
    info.limit = std::min(info.own_limit().value_or(kUnbounded),
                          shares_limit ? kUnbounded : type.max_workers);
    if (info.IsUnlisted() && !type.offerings.empty()) info.limit = 0;
    info.price = info.price_per_hour().value_or(0);
    // A machine whose GPUs Ray does not see costs as much as one whose GPUs work.
    info.has_accelerator =
        HasAccelerator(info.resources()) || HasAccelerator(info.learned_resources());
    info.backoff = FindBackoff(fleet, info);
    info.lacks_price_for_budget = policy.max_price_per_hour && !info.price_per_hour();
  }
  SetCosts(offerings, fleet);
  return offerings;
}

}  // namespace

double WeightOf(const OfferingRef& offering) {
  double weight = 0;
  for (const auto& [name, amount] : NominalResources(offering)) {
    if (name.text() == "CPU") {
      weight += amount.ToDouble();
    } else if (name.text() == "memory") {
      weight += amount.ToDouble() * kWeightPerByte;
    } else if (IsAccelerator(name.text())) {
      weight += amount.ToDouble() * kAcceleratorWeight;
    } else if (!amount.IsZero() && !offering.resources().empty()) {
      weight += kCustomResourceWeight;
    }
  }
  return (weight > 0 ? weight : 1) * offering.type().hosts_per_replica;
}

void SetCosts(Offerings& offerings, const Fleet& fleet) {
  const double overhead = fleet.prefers_small_nodes ? kReplicaBonus : kReplicaOverhead;
  EstimateCosts(offerings);
  KeepSpotBelowOnDemand(offerings);
  double cheapest = 0;
  double dearest = 0;
  for (OfferingInfo& offering : offerings) {
    offering.cost *= 1 + offering.surcharge;
    if (offering.limit == 0) continue;
    cheapest = cheapest == 0 ? offering.cost : std::min(cheapest, offering.cost);
    dearest = std::max(dearest, offering.cost);
  }
  if (dearest == 0) return;
  for (OfferingInfo& offering : offerings) {
    offering.cost = (offering.cost + cheapest * overhead) / dearest;
  }
}

Offerings ListOfferings(const Policy& policy, const Demand& demand, const Fleet& fleet) {
  Offerings offerings;
  offerings.reserve(policy.node_types.size());
  Shortlister shortlister(policy, demand, fleet);
  for (int index = 0; index < std::ssize(policy.node_types); ++index) {
    const NodeType& type = policy.node_types[index];
    if (type.family) {
      shortlister.AddFamily(index, offerings);
      continue;
    }
    for (const OfferingRef& offering : OfferingsOf(type)) offerings.emplace_back(offering, index);
  }
  return Completed(std::move(offerings), policy, fleet);
}

Offerings ListAllOfferings(const Policy& policy) {
  Offerings offerings;
  for (const OfferingRef& offering : OfferingsOf(policy)) {
    offerings.emplace_back(offering, static_cast<int>(&offering.type() - policy.node_types.data()));
  }
  return Completed(std::move(offerings), policy, {});
}

Labels ExpectedLabels(const OfferingRef& offering, const Resources& resources,
                      const RayNode* sibling) {
  // Earlier sources win, because emplace keeps what is there.
  Labels labels = offering.labels();
  labels.emplace(kNodeGroupLabel, offering.type().name);
  labels.emplace(kOfferingLabel, OfferingLabelOf(offering.key()));
  for (const auto& entry : resources) {
    if (entry.second.IsZero()) continue;
    absl::string_view name = entry.first.text();
    if (absl::ConsumePrefix(&name, "accelerator_type:")) {
      labels.emplace(kAcceleratorLabel, std::string(name));
    }
  }
  if (const std::string pod_type = TpuPodTypeOf(resources); !pod_type.empty()) {
    labels.emplace(kTpuPodTypeLabel, pod_type);
    labels.emplace(kAcceleratorLabel, TpuModelOf(pod_type));
    // Ray's slice API selects it together with the head resource, which only the first host has.
    labels.emplace(kTpuWorkerIdLabel, "0");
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
