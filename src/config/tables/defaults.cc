#include "config/tables/defaults.h"

#include "config/yaml.h"

namespace autoscaler::config {
namespace {

constexpr absl::string_view kSharedDefaults = R"yaml(
cluster_name: default
upscaling_speed: 1.0
idle_timeout_minutes: 5
head_node_type: ray.head.default
available_node_types: {ray.head.default: {}, ray.worker.default: {}}
auth: {}
docker: {}
file_mounts: {}
cluster_synced_files: []
file_mounts_sync_continuously: false
rsync_exclude: []
rsync_filter: []
initialization_commands: []
setup_commands: []
head_setup_commands: []
worker_setup_commands: []
head_start_ray_commands: []
worker_start_ray_commands: []
)yaml";

constexpr absl::string_view kStartDefaults = R"yaml(
head_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --head --port=6379 --object-manager-port=8076
    --autoscaling-config=~/ray_bootstrap_config.yaml --dashboard-host=0.0.0.0
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
)yaml";

}  // namespace

Value DefaultsWith(absl::string_view particular, bool sets_up_hosts) {
  static const Value start = ParseYaml(kStartDefaults).value();
  static const Value shared = ParseYaml(kSharedDefaults).value();
  return OverBase(OverBase(ParseYaml(particular).value(), sets_up_hosts ? start : Value()), shared);
}

Value OverBase(Value map, const Value& base) {
  if (!map.IsMap()) map = Value::Map();
  for (const auto& [key, value] : base.AsMap()) {
    if (!map.Has(key)) map.Set(key, value);
  }
  return map;
}

}  // namespace autoscaler::config
