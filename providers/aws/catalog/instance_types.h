#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "autoscaler/resources.h"
#include "autoscaler/value.h"
#include "providers/aws/client/api.h"

namespace autoscaler::aws {

// The node config's InstanceType, or else EC2's default.
inline std::string InstanceTypeOf(const Value& node_config) {
  return node_config["InstanceType"].AsString("m1.small");
}

// What DescribeInstanceTypes says of one type. kInvalidConfig if the region has no such type.
absl::StatusOr<Value> DescribeInstanceType(Api& api, const std::string& name, absl::Time deadline);

// "x86_64" or "arm64", or another for the few that run no usual Linux image.
std::string ArchitectureOf(const Value& description);

// The vCPU quota that the instance type counts against: "Standard spot".
std::string QuotaOf(absl::string_view instance_type, bool spot);

// Whether `up` is to choose the image.
inline bool NeedsImage(const Value& node_config) {
  const std::string id = node_config["ImageId"].AsString();
  return id.empty() || absl::EqualsIgnoreCase(id, "latest_dlami");
}

inline bool AsksForSpot(const Value& node_config) {
  return node_config["InstanceMarketOptions"]["MarketType"].AsString() == "spot";
}

// The Ray resources of an instance type. As in Ray, a head's memory is left for Ray to detect.
Resources ResourcesOf(const Value& description, bool is_head);

}  // namespace autoscaler::aws
