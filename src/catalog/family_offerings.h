#pragma once

#include <string>
#include <vector>

#include "autoscaler/policy.h"
#include "catalog/looked_up_prices.h"

namespace autoscaler::catalog {

// Makes the type a family of those listed offerings that the file admits, less those of unknown
// price beside priced ones of their market, unless the file names them. Spot that costs as much as
// on demand is withheld. `stored` fills in missing on-demand prices.
void AddFamilyOfferings(std::vector<Offering> listed, const PriceList& stored, NodeType& type);

// Why the family cannot be launched at all. Empty if it has offerings, or the type is no family.
std::string WhyFamilyIsEmpty(const NodeType& type);

// A sentence for each likely mistake in a family that has offerings: a pattern or a market that
// adds none.
std::vector<std::string> FamilyWarnings(const NodeType& type);

// The share of a machine's RAM that is the resource `memory`. Ray gives the rest to its object
// store.
inline constexpr double kMemoryShare = 0.7;

// The architecture for a family whose image does not decide it: x86_64, unless the family admits
// only machines of another.
struct MachineOfArchitecture {
  Offering machine;
  std::string architecture;
};
std::string UsualArchitecture(const Family& family,
                              const std::vector<MachineOfArchitecture>& machines);

}  // namespace autoscaler::catalog
