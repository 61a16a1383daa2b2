#include "catalog/policy_in_force.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "catalog/family_offerings.h"
#include "catalog/looked_up_prices.h"
#include "model/resource_kinds.h"

namespace autoscaler::catalog {

namespace {

void AddFacts(const TypeFacts& facts, NodeType& type) {
  Resources of_each_host = facts.resources;
  Resources of_first_host = facts.first_host_resources;
  // Files written for Ray declare a TPU slice's `TPU-v4-16-head` among the resources of the type.
  for (const auto& [name, amount] : type.resources) {
    (facts.first_host_resources.Has(name.text()) ? of_first_host : of_each_host).Set(name, amount);
  }
  type.resources = of_each_host;
  type.first_host_resources = of_first_host.OverriddenBy(type.first_host_resources);
  if (type.hosts_per_replica == 1) type.hosts_per_replica = facts.hosts_per_replica.value_or(1);
  if (!type.price_per_hour) type.price_per_hour = facts.price_per_hour;
  type.labels.insert(facts.labels.begin(), facts.labels.end());
  if (!facts.quota.empty()) type.quota = facts.quota;
  type.undescribed = false;
}

// The resources that both have, each at the lesser amount.
Resources LeastOf(const Resources& a, const Resources& b) {
  Resources least;
  for (const auto& [name, amount] : a) {
    if (b.Has(name.text())) least.Set(name, std::min(amount, b.Get(name)));
  }
  return least;
}

void AddLearned(const Learned& learned, NodeType& type) {
  const auto find = [&](const std::string& id) -> const LearnedResources* {
    const auto found = learned.find({type.name, id});
    return found != learned.end() && found->second.spec_hash == type.spec_hash ? &found->second
                                                                               : nullptr;
  };
  if (const LearnedResources* shown = type.offerings.empty() && !type.family ? find("") : nullptr) {
    type.learned_resources = shown->resources;
    type.labels.insert(shown->labels.begin(), shown->labels.end());
  }
  std::optional<Resources> least;
  for (Offering& offering : type.offerings) {
    const LearnedResources* shown = find(offering.id);
    if (shown == nullptr) continue;
    offering.learned_resources = shown->resources;
    if (type.family) continue;
    offering.labels = OfferingRef(type, &offering).labels();
    offering.labels.insert(shown->labels.begin(), shown->labels.end());
    if (offering.resources.empty())
      least = LeastOf(least.value_or(shown->resources), shown->resources);
  }
  // For offerings not yet seen, the declared resources are a better guess than another machine's.
  if (least) type.learned_resources = least->OverriddenBy(type.resources);
}

// The minimum of each resource over the nodes; zero for a declared resource that a node lacks.
Resources ShownBy(const std::vector<const RayNode*>& nodes, const OfferingRef& offering) {
  Resources shown;
  for (const auto& [name, amount] : offering.resources().OverriddenBy(nodes.front()->total)) {
    const std::string& text = name.text();
    if (!IsTypeResource(text) || offering.type().first_host_resources.Has(text)) continue;
    Amount least = amount;
    for (const RayNode* node : nodes) least = std::min(least, node->total.Get(name));
    // Files written for Ray declare among each host's resources what only a slice's first host has.
    if (least.IsZero() && (!offering.resources().Has(text) || IsTpuPodHead(text))) continue;
    shown.Set(name, least);
  }
  // Empty resources would mean "not seen yet", so a node with no resources is recorded as `CPU: 0`.
  if (shown.empty()) shown.Set("CPU", Amount());
  return shown;
}

}  // namespace

Policy PolicyInForce(Policy declared, const Facts& facts, const Learned& learned) {
  for (NodeType& type : declared.node_types) {
    if (type.spec_hash.empty()) type.spec_hash = SpecHash(type);
    if (const auto told = facts.types.find(type.name); told != facts.types.end()) {
      AddFacts(told->second, type);
      const std::vector<Offering>& listed = told->second.offerings;
      if (!listed.empty() && type.name != declared.head_node_type) {
        AddFamilyOfferings(listed, LookedUpPriceList(facts.looked_up_prices, type), type);
      }
    }
    if (!type.price_per_hour) type.price_per_hour = LookedUpPrice(facts.looked_up_prices, type);
    if (!learned.empty()) AddLearned(learned, type);
  }
  return declared;
}

bool AwaitsSize(const NodeType& type) {
  return type.undescribed && (type.family || !type.HostResources().Has("CPU"));
}

Learned LearnedFromSnapshot(const Policy& policy, const Snapshot& snapshot) {
  // A head is often started with fewer resources than a worker of its type.
  const NodeType* head_type = policy.FindType(policy.head_node_type);
  const bool learns_from_head = head_type != nullptr && head_type->max_workers == 0;
  absl::flat_hash_map<absl::string_view, std::vector<const RayNode*>> by_type;
  for (const RayNode& node : snapshot.nodes) {
    if (!node.IsAlive() || (node.IsHead() && !learns_from_head)) continue;
    by_type[node.IsHead() ? policy.head_node_type : node.node_type].push_back(&node);
  }
  Learned learned;
  for (const OfferingRef& offering : OfferingsOf(policy)) {
    const auto found = by_type.find(offering.type().name);
    if (found == by_type.end() || offering.type().family) continue;
    // A snapshot identifies an offering only if it is a fixed host, whose id is the instance id.
    std::vector<const RayNode*> nodes = found->second;
    std::erase_if(nodes, [&](const RayNode* node) {
      return !offering.id().empty() && node->instance_id != offering.id();
    });
    if (!nodes.empty())
      learned[offering.key()] = {SpecHash(offering.type()), ShownBy(nodes, offering)};
  }
  return learned;
}

}  // namespace autoscaler::catalog
