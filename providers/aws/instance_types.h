#pragma once

#include <string>

#include "absl/status/statusor.h"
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

// The Ray resources of an instance type. As in Ray, a head's memory is left for Ray to detect.
Resources ResourcesOf(const Value& description, bool is_head);

}  // namespace autoscaler::aws
