#include "config/tables/providers.h"

#include "config/tables/defaults.h"

namespace autoscaler::config {
namespace {

using enum KeyKind;

constexpr Key kGcsAddressKey = {"gcs_address", kString, "HOST:PORT of Ray's GCS"};
constexpr Key kHangTimeoutKey = {
    "hang_timeout_s", kNumber,
    "How long a plugin may leave calls unanswered before it is restarted"};
constexpr Key kListingLagKey = {.name = "listing_lag_s",
                                .kind = kNumber,
                                .summary = "How long the cloud's listings may miss a change",
                                .maximum = 3600};

Key Required(Key key) {
  key.required = true;
  return key;
}

Key Ignored(Key key, absl::string_view advice) {
  key.ignored = advice;
  return key;
}

std::vector<Key> SandboxKeys() {
  return {{"boot_seconds", kNumber, "How long a simulated machine takes to start Ray"}};
}

std::vector<Key> ProcessKeys() {
  return {
      {"dashboard", kBool, "Start Ray's dashboard on the head"},
      {"kill_workers", kBool, "Kill the processes of a worker that is terminated"},
  };
}

std::vector<Key> LocalKeys() {
  return {
      {"head_ip", kString, "The head's address within the cluster"},
      {"external_head_ip", kString, "The head's address from this machine, if it differs"},
      {"worker_ips", kStrings, "The hosts that may be workers"},
      {"coordinator_address", kString, "HOST:PORT of a server that hands out hosts"},
  };
}

std::vector<Key> AwsKeys() {
  return {
      Required({"region", kString, "The EC2 region"}),
      {"availability_zone", kString, "Zones, separated by commas, in order of preference"},
      {"security_group", kMap, "GroupName and IpPermissions of the group that is created"},
      {"key_pair", kMap, "key_name of the key pair that is created"},
      {"aws_credentials", kMap, "Credentials in place of those of the environment"},
      kListingLagKey,
      Ignored({"cloudwatch", kMap, "Ray's CloudWatch agent, dashboard and alarms"},
              "Install the CloudWatch agent from setup_commands. Keep the key while a head that "
              "Ray started with it runs, or `up` replaces that head"),
  };
}

std::vector<Key> KubeRayKeys() {
  return {
      {"namespace", kString, "The namespace of the RayCluster"},
  };
}

std::vector<Key> PluginKeys() {
  return {
      Required({"command", kStrings, "The plugin's program and its arguments"}),
      kHangTimeoutKey,
  };
}

// For a provider that is one of Ray's Python classes.
std::vector<Key> Bridged(std::vector<Key> keys) {
  keys.push_back(kHangTimeoutKey);
  keys.push_back(kListingLagKey);
  return keys;
}

std::vector<Key> ExternalKeys() {
  return {
      Required({"module", kString, "The Python NodeProvider, as package.module.Class"}),
      kGcsAddressKey,
  };
}

std::vector<Key> GcpKeys() {
  return {
      {"project_id", kString, "The project"},
      {"region", kString, "The region"},
      {"availability_zone", kString, "The zone"},
      {"gcp_credentials", kMap, "Credentials in place of those of the environment"},
  };
}

std::vector<Key> AzureKeys() {
  return {
      {"location", kString, "The region"},
      {"resource_group", kString, "The resource group"},
      {"subscription_id", kString, "The subscription"},
      {"availability_zone", kString, "Zones separated by commas, auto or none"},
  };
}

std::vector<Key> AliyunKeys() {
  return {
      {"region", kString, "The region"},
      {"zone_id", kString, "The zone"},
  };
}

bool ForAnyMachine(const Value& /*node_config*/) { return true; }

bool ForTpus(const Value& node_config) {
  return node_config.Has("acceleratorType") || node_config.Has("acceleratorConfig");
}

}  // namespace

const std::vector<Key>& CommonProviderKeys() {
  static const std::vector<Key> keys = {
      {"type", kString, "Which provider"},
      {"use_internal_ips", kBool, "Reach hosts by their private addresses"},
      {"cache_stopped_nodes", kBool, "Stop machines for reuse, where the provider can"},
      {"disable_node_updaters", kBool, "Nodes start Ray by themselves"},
      {"disable_launch_config_check", kBool, "Keep workers whose node_config has changed"},
      {"use_external_head_ip", kBool, "With use_internal_ips: reach the head by its public one"},
      {"looked_up_prices", kMap, "Written by `up` into the head's copy of the file"},
      {"uploaded_files", kString, "Written by `up` into the head's copy of the file"},
  };
  return keys;
}

const std::vector<ProviderSpec>& ProviderSpecs() {
  static const std::vector<ProviderSpec> specs = {
      {.type = "sandbox", .keys = SandboxKeys(), .sets_up_hosts = false},
      {.type = "process", .alias = "fake_multinode", .keys = ProcessKeys(), .sets_up_hosts = false},
      {.type = "local", .keys = LocalKeys(), .defaults = kLocalDefaults, .owns_hosts = true},
      {.type = "aws",
       .keys = AwsKeys(),
       .defaults = kAwsDefaults,
       .may_know_prices = true,
       .fills_in_resources = ForAnyMachine},
      {.type = "kuberay", .keys = KubeRayKeys(), .sets_up_hosts = false},
      {.type = "plugin",
       .keys = PluginKeys(),
       .may_know_prices = true,
       .fills_in_resources = ForAnyMachine},
      {.type = "external", .keys = Bridged(ExternalKeys()), .fills_in_resources = ForAnyMachine},
      {.type = "gcp",
       .keys = Bridged(GcpKeys()),
       .defaults = kGcpDefaults,
       .fills_in_resources = ForTpus},
      {.type = "azure",
       .keys = Bridged(AzureKeys()),
       .defaults = kAzureDefaults,
       .creates_keys = true},
      {.type = "aliyun", .keys = Bridged(AliyunKeys()), .defaults = kAliyunDefaults},
      {.type = "vsphere", .keys = Bridged({}), .defaults = kVsphereDefaults, .creates_keys = true},
      {.type = "readonly",
       .keys = {kGcsAddressKey},
       .defaults = kReadOnlyDefaults,
       .sets_up_hosts = false},
  };
  return specs;
}

const ProviderSpec* FindProvider(absl::string_view type) {
  for (const ProviderSpec& spec : ProviderSpecs()) {
    if (type == spec.type || (!type.empty() && type == spec.alias)) return &spec;
  }
  return nullptr;
}

}  // namespace autoscaler::config
