#include "simulator/world/hardware.h"

#include "model/family.h"
#include "model/labels.h"
#include "model/status_macros.h"
#include "simulator/world/fields.h"

namespace autoscaler::world {

absl::StatusOr<Hardware> HardwareOf(const NodeType& type, absl::Duration boot_time) {
  const std::string place = absl::StrCat("node_config of ", type.name);
  const auto undeclared = ReadResources(type.node_config["resources"]);
  RETURN_IF_ERROR(WithContext(undeclared.status(), place));
  const auto own_boot_time = ReadSeconds(type.node_config, "boot_seconds");
  RETURN_IF_ERROR(WithContext(own_boot_time.status(), place));

  Hardware hardware{.resources = undeclared->OverriddenBy(type.resources),
                    .first_host_resources = type.first_host_resources,
                    .labels = type.labels,
                    .hosts = type.hosts_per_replica,
                    .boot_time = own_boot_time->value_or(boot_time),
                    .price_per_hour = type.price_per_hour};
  if (hardware.resources.empty()) hardware.resources = {{"CPU", 4}, {"memory", 0x1p34}};
  hardware.labels.emplace(kNodeGroupLabel, type.name);
  const std::string pod_type =
      TpuPodTypeOf(hardware.resources.OverriddenBy(hardware.first_host_resources));
  if (!pod_type.empty()) {
    hardware.labels.emplace(kTpuPodTypeLabel, pod_type);
    if (AcceleratorModelIn(hardware.resources).empty()) {
      hardware.resources.Set("accelerator_type:" + TpuModelOf(pod_type), Amount::Units(1));
    }
  }
  if (const absl::string_view model = AcceleratorModelIn(hardware.resources); !model.empty()) {
    hardware.labels.emplace(kAcceleratorLabel, model);
  }
  return hardware;
}

}  // namespace autoscaler::world
