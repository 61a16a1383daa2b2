#include "config/machine_hash.h"

#include "config/provider_descriptor.h"
#include "support/launch_hash.h"

namespace autoscaler::config {

Value WithoutIncidentalKeys(const Value& config, absl::string_view type, Value node_config) {
  if (const auto incidental_keys = ProviderOf(config).incidental_keys) {
    for (const std::string& key : incidental_keys(config, type)) node_config.Erase(key);
  }
  return node_config;
}

absl::StatusOr<std::string> MachineHash(const Value& config, absl::string_view type,
                                        const Value& node_config) {
  return LaunchHash(WithoutIncidentalKeys(config, type, node_config), config["auth"]);
}

}  // namespace autoscaler::config
