#include "node_setup/start_variables.h"

#include "model/labels.h"
#include "node_setup/access.h"
#include "support/json.h"

namespace autoscaler::node_setup {

Variables StartVariables(const Instance& instance, size_t host, const NodeType& type) {
  Variables variables = {
      {"RAY_CLOUD_INSTANCE_ID", HostId(instance, host)},
      {"RAY_NODE_TYPE_NAME", type.name},
  };
  if (instance.IsHead()) {
    variables["RAY_enable_autoscaler_v2"] = "1";
  } else if (type.family && type.labels.contains(kInstanceTypeLabel)) {
    variables["RAY_CLOUD_INSTANCE_TYPE_NAME"] = type.labels.at(kInstanceTypeLabel);
  } else {
    const Value& node = type.node_config;
    variables["RAY_CLOUD_INSTANCE_TYPE_NAME"] = node["InstanceType"].AsString(
        node["machineType"].AsString(node["azure_arm_parameters"]["vmSize"].AsString()));
  }
  const Resources resources =
      host == 0 ? type.resources.OverriddenBy(type.first_host_resources) : type.resources;
  if (!resources.empty()) variables["RAY_OVERRIDE_RESOURCES"] = ToJson(ToValue(resources));
  if (!type.labels.empty()) variables["RAY_OVERRIDE_LABELS"] = ToJson(ToValue(type.labels));
  return variables;
}

Variables AuthVariables(const std::string& token) {
  if (token.empty()) return {{"RAY_AUTH_MODE", "disabled"}};
  return {{"RAY_AUTH_MODE", "token"}, {"RAY_AUTH_TOKEN", token}};
}

}  // namespace autoscaler::node_setup
