#include "providers/aws/architecture.h"

#include "providers/aws/catalog/instance_types.h"
#include "providers/aws/catalog/region.h"
#include "providers/aws/client/errors.h"

namespace autoscaler::aws {
namespace {

// A lookup that asking again would not answer must not keep a cluster from starting.
bool IsUnanswerable(const absl::Status& error) {
  return KindOf(error) == ErrorKind::kInvalidConfig || KindOf(error) == ErrorKind::kDenied;
}

}  // namespace

absl::StatusOr<std::optional<std::string>> CheckedArchitecture(const Cluster& cluster,
                                                               const NodeType& type,
                                                               absl::Time deadline) {
  const std::string name = InstanceTypeOf(type.node_config);
  const absl::StatusOr<Value> description = DescribeInstanceType(cluster.api, name, deadline);
  if (!description.ok()) {
    if (IsUnanswerable(description.status())) return std::nullopt;
    return description.status();
  }
  const std::string architecture = ArchitectureOf(*description);
  const std::string image = type.node_config["ImageId"].AsString();
  const auto lookup = ArchitectureOfImage(cluster, image, deadline);
  if (!lookup.ok() && !IsUnanswerable(lookup.status())) return lookup.status();
  const std::string of_image = lookup.value_or(std::nullopt).value_or(architecture);
  if (of_image != architecture) {
    return InvalidConfig("its InstanceType ", name, " is ", architecture, ", but its ImageId ",
                         image, " is for ", of_image, "; change one of them");
  }
  return architecture == "arm64" ? "aarch64" : architecture;
}

}  // namespace autoscaler::aws
