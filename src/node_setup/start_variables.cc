#include "node_setup/start_variables.h"

#include "node_setup/access.h"
#include "support/json.h"

namespace autoscaler::node_setup {

Variables StartVariables(const Value& config, const Instance& instance, size_t host,
                         const NodeType& type) {
  const bool is_local = config["provider"]["type"] == "local";
  Variables variables = {
      {"RAY_CLOUD_INSTANCE_ID", HostId(instance, host)},
      // The daemon has a type for each local host, where Ray knows one for all.
      {"RAY_NODE_TYPE_NAME", is_local ? config["head_node_type"].AsString() : type.name},
  };
  if (instance.IsHead()) {
    variables["RAY_enable_autoscaler_v2"] = "1";
  } else {
    const Value& node = type.node_config;
    variables["RAY_CLOUD_INSTANCE_TYPE_NAME"] = node["InstanceType"].AsString(
        node["machineType"].AsString(node["azure_arm_parameters"]["vmSize"].AsString()));
  }
  // Local hosts differ, so each reports what it finds.
  if (is_local) return variables;
  const Resources resources =
      host == 0 ? type.resources.OverriddenBy(type.first_host_resources) : type.resources;
  if (!resources.empty()) variables["RAY_OVERRIDE_RESOURCES"] = ToJson(ToValue(resources));
  if (!type.labels.empty()) variables["RAY_OVERRIDE_LABELS"] = ToJson(ToValue(type.labels));
  return variables;
}

}  // namespace autoscaler::node_setup
