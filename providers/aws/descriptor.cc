#include <algorithm>

#include "absl/strings/match.h"
#include "providers/aws/aws_provider.h"
#include "providers/aws/launch/check_node_config.h"
#include "providers/aws/setup/chosen_subnets.h"

namespace autoscaler::aws {

namespace {

constexpr absl::string_view kAwsDefaults = R"yaml(
max_workers: 2
auth: {ssh_user: ubuntu}
available_node_types:
  ray.head.default:
    node_config:
      InstanceType: m5.large
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 256}}]
  ray.worker.default:
    node_config: {InstanceType: m5.large, InstanceMarketOptions: {MarketType: spot}}
setup_commands:
  - (stat $HOME/anaconda3/envs/tensorflow2_p310/ &> /dev/null &&
    echo 'export PATH="$HOME/anaconda3/envs/tensorflow2_p310/bin:$PATH"' >> ~/.bashrc) || true
  - which ray || pip install -U "ray[default] @
    https://s3-us-west-2.amazonaws.com/ray-wheels/latest/ray-3.0.0.dev0-cp310-cp310-manylinux2014_x86_64.whl"
head_setup_commands: ["pip install 'boto3>=1.4.8'"]
)yaml";

// Whether every worker type runs `ray start` from its UserData, or the file has no commands to
// start a worker with.
bool StartsRayFromUserData(const Value& config) {
  return config["worker_start_ray_commands"].AsList().empty() ||
         std::ranges::all_of(config["available_node_types"].AsMap(), [](const auto& entry) {
           const Value& type = entry.second;
           return type["max_workers"].AsInt() == 0 ||
                  absl::StrContains(type["node_config"]["UserData"].AsString(), "ray start");
         });
}

// Tags do nothing to a machine, and the subnets that `up` chose are no wish of the user's.
std::vector<std::string> IncidentalKeys(const Value& config, absl::string_view type) {
  if (HasChosenSubnets(config, type)) return {"TagSpecifications", "SubnetIds"};
  return {"TagSpecifications"};
}

}  // namespace

config::ProviderDescriptor Descriptor() {
  using enum config::KeyKind;
  return {
      .type = "aws",
      .make = MakeProvider,
      .keys =
          {
              config::Required({"region", kString, "The EC2 region"}),
              {"availability_zone", kString, "Zones, separated by commas, in order of preference"},
              {"security_group", kMap, "GroupName and IpPermissions of the group that is created"},
              {"key_pair", kMap, "key_name of the key pair that is created"},
              {"aws_credentials", kMap, "Credentials in place of those of the environment"},
              config::kListingLagKey,
              {kChosenSubnetsKey, kStrings, "Written by `up` into the head's copy of the file"},
              {.name = "cloudwatch",
               .kind = kMap,
               .summary = "Ray's CloudWatch agent, dashboard and alarms",
               .ignored = "Install the CloudWatch agent from setup_commands. Keep the key while a "
                          "head that "
                          "Ray started with it runs, or `up` replaces that head"},
          },
      .defaults = kAwsDefaults,
      .place_keys = {"region"},
      .may_know_prices = true,
      .lists_offerings = true,
      .fills_in_resources = config::ForAnyMachine,
      .workers_start_ray = StartsRayFromUserData,
      .check_node_config = CheckNodeConfig,
      .incidental_keys = IncidentalKeys,
      .node_updaters_fix = "Remove it, or run `ray start` from the UserData of every worker type"};
}

}  // namespace autoscaler::aws
