#include <vector>

#include "providers/ray_bridge/ray_bridge.h"

namespace autoscaler::ray_bridge {

namespace {

constexpr absl::string_view kGcpDefaults = R"yaml(
max_workers: 2
auth: {ssh_user: ubuntu}
head_node_type: ray_head_default
available_node_types:
  ray_head_default:
    resources: {CPU: 2}
    node_config: &machine
      machineType: n1-standard-2
      disks:
        - boot: true
          autoDelete: true
          type: PERSISTENT
          initializeParams:
            diskSizeGb: 50
            sourceImage: projects/deeplearning-platform-release/global/images/family/common-cpu
  ray_worker_small:
    resources: {CPU: 2}
    node_config: {<<: *machine, scheduling: [{preemptible: true}]}
setup_commands:
  - (stat /opt/conda/bin/ &> /dev/null &&
    echo 'export PATH="/opt/conda/bin:$PATH"' >> ~/.bashrc) || true
  - which ray || pip install -U "ray[default] @
    https://s3-us-west-2.amazonaws.com/ray-wheels/latest/ray-3.0.0.dev0-cp37-cp37m-manylinux2014_x86_64.whl"
head_setup_commands: [pip install google-api-python-client==1.7.8]
)yaml";

constexpr absl::string_view kAzureDefaults = R"yaml(
max_workers: 2
auth: {ssh_user: ubuntu}
available_node_types:
  ray.head.default:
    resources: {CPU: 2}
    node_config:
      azure_arm_parameters:
        <<: &machine
          vmSize: Standard_D2s_v3
          imagePublisher: microsoft-dsvm
          imageOffer: ubuntu-2204
          imageSku: 2204-gen2
          imageVersion: latest
        availability_zone: none
  ray.worker.default:
    resources: {CPU: 2}
    node_config: {azure_arm_parameters: {<<: *machine, priority: Spot}}
initialization_commands: [touch ~/.sudo_as_admin_successful]
setup_commands:
  - (which conda && echo 'eval "$(conda shell.bash hook)"' >> ~/.bashrc) || true
  - conda tos accept
  - conda create -n ray-env python=3.10 -y
  - conda activate ray-env && echo 'conda activate ray-env' >> ~/.bashrc
  - which ray || pip install -U "ray[default] @
    https://s3-us-west-2.amazonaws.com/ray-wheels/latest/ray-3.0.0.dev0-cp310-cp310-manylinux2014_x86_64.whl"
head_setup_commands:
  - pip install -U azure-core==1.35.0 azure-identity==1.23.1 azure-mgmt-compute==35.0.0
    azure-mgmt-network==29.0.0 azure-mgmt-resource==24.0.0 azure-common==1.1.28 msrest==0.7.1
    msrestazure==0.6.4.post1
)yaml";

constexpr absl::string_view kAliyunDefaults = R"yaml(
max_workers: 2
auth: {ssh_user: root}
)yaml";

constexpr absl::string_view kVsphereDefaults = R"yaml(
cluster_name: ray-cluster
max_workers: 5
auth: {ssh_user: ray, ssh_private_key: ~/ray-bootstrap-key.pem}
docker:
  image: rayproject/ray-ml:latest
  container_name: ray_container
  pull_before_run: true
  run_options: ["--ulimit nofile=65536:65536"]
available_node_types:
  ray.head.default: {}
  worker: {min_workers: 1, max_workers: 3}
  worker_2: {min_workers: 1, max_workers: 2}
head_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --head --port=6379
    --autoscaling-config=~/ray_bootstrap_config.yaml --dashboard-host=0.0.0.0
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
)yaml";

}  // namespace

std::vector<config::ProviderDescriptor> Descriptors() {
  using enum config::KeyKind;
  std::vector<config::ProviderDescriptor> descriptors = {
      {.type = "external",
       .keys = {config::Required(
                    {"module", kString, "The Python NodeProvider, as package.module.Class"}),
                config::kGcsAddressKey},
       .place_keys = {config::kAnyKey},
       .lists_only_once_prepared = true,
       .fills_in_resources = config::ForAnyMachine},
      {.type = "gcp",
       .keys = {{"project_id", kString, "The project"},
                {"region", kString, "The region"},
                {"availability_zone", kString, "The zone"},
                {"gcp_credentials", kMap, "Credentials in place of those of the environment"}},
       .defaults = kGcpDefaults,
       .place_keys = {"project_id", "availability_zone"},
       .fills_in_resources = config::ForAnyMachine},
      {.type = "azure",
       .keys = {{"location", kString, "The region"},
                {"resource_group", kString, "The resource group"},
                {"subscription_id", kString, "The subscription"},
                {"availability_zone", kString, "Zones separated by commas, auto or none"}},
       .defaults = kAzureDefaults,
       .place_keys = {"subscription_id", "resource_group"},
       .place_key_from_up = "subscription_id",
       .creates_keys = true},
      {.type = "aliyun",
       .keys = {{"region", kString, "The region"}, {"zone_id", kString, "The zone"}},
       .defaults = kAliyunDefaults,
       .place_keys = {"region"}},
      {.type = "vsphere",
       .defaults = kVsphereDefaults,
       .place_keys = {"vsphere_config"},
       .creates_keys = true},
  };
  for (config::ProviderDescriptor& descriptor : descriptors) {
    descriptor.make = MakeRayBridge;
    descriptor.keys.insert(descriptor.keys.end(),
                           {config::kHangTimeoutKey, config::kListingLagKey});
  }
  return descriptors;
}

}  // namespace autoscaler::ray_bridge
