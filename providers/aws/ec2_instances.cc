#include "providers/aws/ec2_instances.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_split.h"
#include "model/status_macros.h"
#include "providers/aws/client/errors.h"
#include "support/clock.h"

namespace autoscaler::aws {
namespace {

constexpr char kNameTag[] = "Name";
constexpr int kLargestPage = 1000;
// EC2 takes 200 filter values in all.
constexpr size_t kIdsPerFilter = 100;

}  // namespace

std::vector<std::string> Cluster::Zones() const {
  return absl::StrSplit(provider()["availability_zone"].AsString(), absl::ByAnyChar(", "),
                        absl::SkipEmpty());
}

Ec2Instance ParseMachine(const Value& item) {
  Ec2Instance machine{.instance = {.id = item["instanceId"].AsString()},
                      .state = item["instanceState"]["name"].AsString(),
                      .state_reason = {item["stateReason"]["code"].AsString(),
                                       item["stateReason"]["message"].AsString()},
                      .vpc_id = item["vpcId"].AsString(),
                      .subnet_id = item["subnetId"].AsString(),
                      .image_id = item["imageId"].AsString(),
                      .architecture = item["architecture"].AsString(),
                      .spot_request_id = item["spotInstanceRequestId"].AsString(),
                      .is_spot = item["instanceLifecycle"].AsString() == "spot",
                      .can_stop = item["instanceLifecycle"].AsString() != "spot" &&
                                  item["rootDeviceType"].AsString() != "instance-store"};
  if (!absl::ParseTime(absl::RFC3339_full, item["launchTime"].AsString(), &machine.launched_at,
                       nullptr)) {
    machine.launched_at = absl::InfiniteFuture();
  }
  machine.launched_at = FromWall(machine.launched_at);
  for (const Value& device : item["blockDeviceMapping"].AsList()) {
    const Value& disk = device["ebs"];
    machine.disks.push_back(
        {disk["volumeId"].AsString(), disk["deleteOnTermination"].AsString() != "false"});
  }
  for (const Value& entry : item["tagSet"].AsList()) {
    const std::string key = entry["key"].AsString();
    machine.instance.tags[key == kNameTag ? tag::kNodeName : key] = entry["value"].AsString();
  }
  const Host host{.internal_ip = item["privateIpAddress"].AsString(),
                  .external_ip = item["ipAddress"].AsString()};
  machine.instance.hosts = {host};
  machine.instance.running = machine.state == "running" && !host.internal_ip.empty();
  return machine;
}

absl::StatusOr<std::vector<Ec2Instance>> FindMachines(const Cluster& cluster, Value::List filters,
                                                      absl::Time deadline) {
  const std::string& name = cluster.context.cluster_name;
  filters.push_back(Filter(absl::StrCat("tag:", tag::kClusterName), {name}));
  ASSIGN_OR_RETURN(
      const Value::List reservations,
      cluster.api.Collect("DescribeInstances",
                          Value::Map{{"Filters", std::move(filters)}, {"MaxResults", kLargestPage}},
                          "reservationSet", deadline));
  std::vector<Ec2Instance> machines;
  for (const Value& reservation : reservations) {
    for (const Value& item : reservation["instancesSet"].AsList()) {
      Ec2Instance machine = ParseMachine(item);
      // EC2's filter treats * and ? in the name as wildcards, so compare exactly.
      if (machine.instance.Tag(tag::kClusterName) == name) machines.push_back(std::move(machine));
    }
  }
  std::ranges::sort(machines, {}, &Ec2Instance::id);
  machines.erase(std::ranges::unique(machines, {}, &Ec2Instance::id).begin(), machines.end());
  return machines;
}

absl::StatusOr<std::vector<Ec2Instance>> FindMachinesById(const Cluster& cluster,
                                                          const std::vector<std::string>& ids,
                                                          absl::Time deadline) {
  Value::List filters;
  if (ids.size() <= kIdsPerFilter) filters = {Filter("instance-id", ids)};
  ASSIGN_OR_RETURN(std::vector<Ec2Instance> machines, FindMachines(cluster, filters, deadline));
  const std::set<std::string> wanted(ids.begin(), ids.end());
  std::erase_if(machines, [&](const Ec2Instance& one) { return !wanted.contains(one.id()); });
  return machines;
}

Value TagList(const Tags& tags) {
  Value::List list;
  list.reserve(tags.size());
  for (const auto& [key, value] : tags) {
    list.emplace_back(
        Value::Map{{"Key", key == tag::kNodeName ? kNameTag : key}, {"Value", value}});
  }
  return list;
}

absl::Status TagMachines(Api& api, const std::vector<std::string>& ids, const Value& tag_list,
                         absl::Time deadline) {
  const Value parameters = Value::Map{{"Resources", StringList(ids)}, {"Tags", tag_list}};
  const auto is_unknown = [](const absl::Status& error) {
    return ErrorCode(error) == "InvalidInstanceID.NotFound";
  };
  const absl::Status status =
      api.CallUntilVisible("CreateTags", parameters, is_unknown, absl::Seconds(10), deadline)
          .status();
  return is_unknown(status) ? ProviderError(ErrorKind::kTransient, status.message()) : status;
}

}  // namespace autoscaler::aws
