#pragma once

#include "autoscaler/policy.h"
#include "autoscaler/provider.h"
#include "model/launched_as.h"

namespace autoscaler {

// The type with the gaps in its declaration filled from what its provider knows.
inline NodeType WithFacts(NodeType type, const TypeFacts& facts) {
  type.spec_hash = SpecHash(type);
  Resources of_each_host = facts.resources;
  Resources of_first_host = facts.first_host_resources;
  // Files written for Ray declare a pod's `TPU-v4-16-head` among the resources of the type.
  for (const auto& [name, amount] : type.resources) {
    (facts.first_host_resources.Has(name.text()) ? of_first_host : of_each_host).Set(name, amount);
  }
  type.resources = of_each_host;
  type.first_host_resources = of_first_host.OverriddenBy(type.first_host_resources);
  if (type.hosts_per_replica == 1) type.hosts_per_replica = facts.hosts_per_replica.value_or(1);
  if (!type.price_per_hour) type.price_per_hour = facts.price_per_hour;
  type.undescribed = false;
  return type;
}

}  // namespace autoscaler
