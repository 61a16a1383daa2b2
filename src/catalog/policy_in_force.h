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
  // By node type. One that is missing has not been asked about, or the provider has not answered.
  std::map<std::string, TypeFacts, std::less<>> types;
  // See looked_up_prices.h. They stand in where the provider gives no price.
  Value looked_up_prices;

  bool operator==(const Facts&) const = default;
};

// The policy that plans are made with. The provider's facts fill the gaps in what the cluster file
// declares, and what nodes have shown wins over both. An offering whose size nothing tells is
// expected to be like the smallest of its type that has been seen.
Policy PolicyInForce(Policy declared, const Facts& facts, const Learned& learned = {});

// What all the live workers of each offering have, for a caller that has no daemon's records.
Learned LearnedFromSnapshot(const Policy& policy, const Snapshot& snapshot);

}  // namespace autoscaler::catalog
