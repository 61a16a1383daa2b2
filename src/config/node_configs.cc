#include "config/node_configs.h"

#include "config/provider_descriptor.h"
#include "config/steps/node_types.h"

namespace autoscaler::config {

void CheckNodeConfigs(const ClusterConfig& config, Problems& problems) {
  const auto check = config.provider().check_node_config;
  if (check == nullptr) return;
  for (const auto& [name, type] : config.resolved[kNodeTypes].AsMap()) {
    check(type["node_config"], TypePath(name, "node_config"), problems);
  }
}

}  // namespace autoscaler::config
