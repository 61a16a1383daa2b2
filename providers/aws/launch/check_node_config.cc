#include "providers/aws/launch/check_node_config.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "config/steps/spelling.h"
#include "config/tables/keys.h"
#include "config/yaml.h"

namespace autoscaler::aws {
namespace {

// The parameters under boto3's names, and Ray's own SubnetIds. A list holds the shape of its items.
constexpr absl::string_view kRunInstancesShape = R"yaml(
AdditionalInfo: text
BlockDeviceMappings:
  - DeviceName: text
    Ebs: {AvailabilityZone: text, AvailabilityZoneId: text, DeleteOnTermination: flag,
      EbsCardIndex: count, Encrypted: flag, Iops: count, KmsKeyId: text, OutpostArn: text,
      SnapshotId: text, Throughput: count, VolumeInitializationRate: count, VolumeSize: count,
      VolumeType: text}
    NoDevice: text
    VirtualName: text
CapacityReservationSpecification:
  CapacityReservationPreference: text
  CapacityReservationTarget: {CapacityReservationId: text, CapacityReservationResourceGroupArn: text}
ClientToken: text
CpuOptions: {AmdSevSnp: text, CoreCount: count, NestedVirtualization: text, ThreadsPerCore: count}
CreditSpecification: {CpuCredits: text}
DisableApiStop: flag
DisableApiTermination: flag
DryRun: flag
EbsOptimized: flag
ElasticGpuSpecification: [{Type: text}]
ElasticInferenceAccelerators: [{Count: count, Type: text}]
EnablePrimaryIpv6: flag
EnclaveOptions: {Enabled: flag}
HibernationOptions: {Configured: flag}
IamInstanceProfile: {Arn: text, Name: text}
ImageId: text
InstanceInitiatedShutdownBehavior: text
InstanceMarketOptions:
  MarketType: text
  SpotOptions: {BlockDurationMinutes: count, InstanceInterruptionBehavior: text, MaxPrice: text,
    SpotInstanceType: text, ValidUntil: text}
InstanceType: text
Ipv6AddressCount: count
Ipv6Addresses: &ipv6 [{Ipv6Address: text, IsPrimaryIpv6: flag}]
KernelId: text
KeyName: text
LaunchTemplate: {LaunchTemplateId: text, LaunchTemplateName: text, Version: text}
LicenseSpecifications: [{LicenseConfigurationArn: text}]
MaintenanceOptions: {AutoRecovery: text}
MaxCount: count
MetadataOptions: {HttpEndpoint: text, HttpProtocolIpv6: text, HttpPutResponseHopLimit: count,
  HttpTokens: text, InstanceMetadataTags: text}
MinCount: count
Monitoring: {Enabled: flag}
NetworkInterfaces:
  - {AssociateCarrierIpAddress: flag, AssociatePublicIpAddress: flag,
    ConnectionTrackingSpecification: {TcpEstablishedTimeout: count, UdpStreamTimeout: count,
      UdpTimeout: count},
    DeleteOnTermination: flag, Description: text, DeviceIndex: count, EnaQueueCount: count,
    EnaSrdSpecification: {EnaSrdEnabled: flag, EnaSrdUdpSpecification: {EnaSrdUdpEnabled: flag}},
    Groups: [text], InterfaceType: text, Ipv4PrefixCount: count, Ipv4Prefixes: [{Ipv4Prefix: text}],
    Ipv6AddressCount: count, Ipv6Addresses: *ipv6, Ipv6PrefixCount: count,
    Ipv6Prefixes: [{Ipv6Prefix: text}], NetworkCardIndex: count, NetworkInterfaceId: text,
    PrimaryIpv6: flag, PrivateIpAddress: text,
    PrivateIpAddresses: [{Primary: flag, PrivateIpAddress: text}],
    SecondaryPrivateIpAddressCount: count, SubnetId: text}
NetworkPerformanceOptions: {BandwidthWeighting: text}
Operator: {Principal: text}
Placement: {Affinity: text, AvailabilityZone: text, AvailabilityZoneId: text, GroupId: text,
  GroupName: text, HostId: text, HostResourceGroupArn: text, PartitionNumber: count,
  SpreadDomain: text, Tenancy: text}
PrivateDnsNameOptions: {EnableResourceNameDnsAAAARecord: flag, EnableResourceNameDnsARecord: flag,
  HostnameType: text}
PrivateIpAddress: text
RamdiskId: text
SecondaryInterfaces:
  - {DeleteOnTermination: flag, DeviceIndex: count, InterfaceType: text, NetworkCardIndex: count,
    PrivateIpAddressCount: count, PrivateIpAddresses: [{PrivateIpAddress: text}],
    SecondarySubnetId: text}
SecurityGroupIds: [text]
SecurityGroups: [text]
SubnetId: text
SubnetIds: [text]
TagSpecifications: [{ResourceType: text, Tags: [{Key: text, Value: text}]}]
UserData: text
)yaml";

const Value& RunInstancesShape() {
  static const Value shape = config::ParseYaml(kRunInstancesShape).value();
  return shape;
}

// The paths at which a key of this name belongs.
void FindHomes(const Value& shape, const std::string& name, const std::string& path,
               std::vector<std::string>& homes) {
  for (const Value& item : shape.AsList()) FindHomes(item, name, path + "[]", homes);
  for (const auto& [key, inner] : shape.AsMap()) {
    if (key == name) homes.push_back(path);
    FindHomes(inner, name, absl::StrCat(path, ".", key), homes);
  }
}

void ReportUnknownParameter(const std::string& name, const Value& shape,
                            const config::KeyPath& path, config::Problems& problems) {
  constexpr char kUnknown[] = "is no parameter of RunInstances";
  std::vector<std::string> names;
  for (const auto& [key, inner] : shape.AsMap()) names.push_back(key);
  std::vector<std::string> homes;
  FindHomes(RunInstancesShape(), name, "node_config", homes);
  if (!homes.empty()) {
    problems.Error(path, "unknown key here", "Move it: it belongs under " + homes.front());
  } else if (config::FindKey(
                 *config::FindKey(config::ClusterKeys(), "available_node_types")->fields, name)) {
    problems.Error(path, kUnknown, "Move it up: it belongs beside node_config");
  } else if (const std::optional<std::string> meant = config::Nearest(name, names)) {
    problems.Error(path, kUnknown, config::SuggestAmong(name, {*meant}));
  } else {
    problems.Warn(path, "is no parameter of RunInstances that we know, and is sent as it is",
                  "Remove it if EC2 refuses launches");
  }
}

// What was expected and how to write it. Unset if EC2 would take the value, quoted or not.
std::optional<std::pair<std::string, std::string>> ShapeMismatch(const Value& value,
                                                                 const Value& shape) {
  if (shape.IsMap()) {
    if (value.IsMap()) return std::nullopt;
    return std::pair("a map", "Write keys such as " + shape.AsMap().front().first + " below it");
  }
  if (shape.IsList()) {
    if (value.IsList()) return std::nullopt;
    return std::pair("a list", "Start each item with \"- \"");
  }
  const std::string text = value.AsString();
  if (shape == Value("count")) {
    int64_t count = 0;
    if (value.IsInt() || absl::SimpleAtoi(text, &count)) return std::nullopt;
    return std::pair("a whole number", "Write digits, without a unit");
  }
  if (shape == Value("flag")) {
    if (value.IsBool() || absl::EqualsIgnoreCase(text, "true") ||
        absl::EqualsIgnoreCase(text, "false")) {
      return std::nullopt;
    }
    return std::pair("true or false", "Write one of the two");
  }
  if (!value.IsList() && !value.IsMap()) return std::nullopt;
  return std::pair("text", "Write one value");
}

void CheckParameter(const Value& value, const Value& shape, const config::KeyPath& path,
                    config::Problems& problems) {
  // Neither is sent.
  if (value.IsNull() || value == Value(Value::Map()) || value == Value(Value::List())) return;
  if (const auto mismatch = ShapeMismatch(value, shape)) {
    problems.Error(path, "RunInstances expects " + mismatch->first, mismatch->second);
    return;
  }
  using config::operator/;
  for (size_t index = 0; const Value& item : value.AsList()) {
    CheckParameter(item, shape.AsList().front(), path / config::ItemKey(index++), problems);
  }
  for (const auto& [name, inner] : value.AsMap()) {
    if (problems.IsFull()) return;
    if (shape.Has(name)) {
      CheckParameter(inner, shape[name], path / name, problems);
    } else {
      ReportUnknownParameter(name, shape, path / name, problems);
    }
  }
}

}  // namespace

void CheckNodeConfig(const Value& node_config, const config::KeyPath& path,
                     config::Problems& problems) {
  CheckParameter(node_config, RunInstancesShape(), path, problems);
}

}  // namespace autoscaler::aws
