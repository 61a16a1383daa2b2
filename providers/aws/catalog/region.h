#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/family_offerings.h"
#include "providers/aws/ec2_instances.h"

// What a region has. Each answer is cached in the state folder, and outlives a failed lookup.
namespace autoscaler::aws {

// Every instance type that runs Linux, once for each of its markets, with no zone and no price.
absl::StatusOr<std::vector<catalog::MachineOfArchitecture>> ListMachines(const Cluster& cluster,
                                                                         absl::Time deadline);

// The instance types of each zone.
using TypesByZone = std::map<std::string, std::set<std::string>>;
absl::StatusOr<TypesByZone> ListTypesByZone(const Cluster& cluster, absl::Time deadline);

// The subnets that the node config names, in order, each with its zone. Empty if it names none.
struct SubnetInZone {
  std::string id;
  std::string zone;
};
absl::StatusOr<std::vector<SubnetInZone>> FindSubnets(const Cluster& cluster,
                                                      const Value& node_config,
                                                      absl::Time deadline);

// Unset if EC2 lists no image of this id.
absl::StatusOr<std::optional<std::string>> ArchitectureOfImage(const Cluster& cluster,
                                                               const std::string& image_id,
                                                               absl::Time deadline);

}  // namespace autoscaler::aws
