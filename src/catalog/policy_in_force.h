#pragma once

#include <map>
#include <string>

#include "autoscaler/policy.h"
#include "autoscaler/provider.h"
#include "autoscaler/snapshot.h"
#include "model/records.h"

namespace autoscaler::catalog {

// What is known of the node types from their provider.
struct Facts {
  // By node type. A type is missing until the provider has been asked about it and has answered.
  std::map<std::string, TypeFacts, std::less<>> types;
  // See looked_up_prices.h. They stand in where the provider gives no price.
  Value looked_up_prices;

  bool operator==(const Facts&) const = default;
};

// The policy that plans are made with. The provider's facts fill the gaps in the cluster file, and
// the resources that nodes reported override both. An offering that declares no resources and has
// not been seen is assumed to be like the smallest seen offering of its type.
Policy PolicyInForce(Policy declared, const Facts& facts, const Learned& learned = {});

// Whether the type's size is for the provider to give, and neither it nor a node has done so.
bool AwaitsSize(const NodeType& type);

// Learns each offering's resources from its live workers, for callers without the daemon's records.
Learned LearnedFromSnapshot(const Policy& policy, const Snapshot& snapshot);

}  // namespace autoscaler::catalog
