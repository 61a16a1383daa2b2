#pragma once

#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "planner/input/offerings.h"

// A family may have thousands of offerings, and the search takes time for each. Few matter:
//
// 1. Offerings that agree in market, size and the selectors that they meet are one to the planner.
//    Where they are spot pools, output/pools.h spreads the launches over them.
// 2. An offering is left out if another is no dearer, no smaller, and meets the same selectors.
namespace autoscaler::planner {

// What the demand could tell offerings apart by.
struct Criteria {
  absl::flat_hash_set<ResourceName> resources;
  std::vector<LabelConstraint> constraints;
};

class Shortlister {
 public:
  Shortlister(const Policy& policy, const Demand& demand, const Fleet& fleet)
      : policy_(policy), demand_(demand), fleet_(fleet) {}

  // Appends at least one entry for the family at this index of the policy's types, with `backoff`
  // and the fields for families set.
  void AddFamily(int type_index, Offerings& offerings);

 private:
  const Policy& policy_;
  const Demand& demand_;
  const Fleet& fleet_;
  // Found at the first family, so that other policies pay nothing for it.
  std::optional<Criteria> criteria_;
};

}  // namespace autoscaler::planner
