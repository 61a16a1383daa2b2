#include "providers/aws/setup/network.h"

#include <algorithm>
#include <functional>
#include <set>

#include "model/status_macros.h"
#include "providers/aws/client/errors.h"
#include "providers/aws/setup/chosen_subnets.h"

namespace autoscaler::aws {
namespace {

struct Subnet {
  std::string id;
  std::string vpc;
  std::string zone;
  bool available = false;
  bool is_public = false;
};

struct SubnetRules {
  std::vector<std::string> zones;
  // Empty until a security group or a subnet fixes the VPC.
  std::string vpc;
  bool must_be_public = true;

  // Why the subnet cannot be used, or empty if it can.
  std::string Objection(const Subnet& subnet) const {
    if (!subnet.available) return "is not available";
    if (!vpc.empty() && subnet.vpc != vpc) {
      return absl::StrCat("is in ", subnet.vpc, ", but other subnets or groups are in ", vpc);
    }
    if (!zones.empty() && std::ranges::count(zones, subnet.zone) == 0) {
      return absl::StrCat("is in ", subnet.zone, ", which provider.availability_zone leaves out");
    }
    if (must_be_public && !subnet.is_public) {
      return "gives no public addresses; set provider.use_internal_ips to do without them";
    }
    return "";
  }
};

// Copies the subnets and security groups of NetworkInterfaces to SubnetIds and SecurityGroupIds.
absl::Status LiftInterfaces(Value& node_config) {
  Value subnets;
  Value groups;
  for (const Value& interface : node_config["NetworkInterfaces"].AsList()) {
    if (!interface["SubnetId"].IsString() || interface["Groups"].AsList().empty()) {
      return InvalidConfig("each of the NetworkInterfaces needs a SubnetId and Groups");
    }
    subnets.Append(interface["SubnetId"]);
    for (const Value& group : interface["Groups"].AsList()) groups.Append(group);
  }
  if (subnets.IsNull()) return absl::OkStatus();
  for (const auto& [key, lifted] :
       Value::Map{{"SubnetId", Value()}, {"SubnetIds", subnets}, {"SecurityGroupIds", groups}}) {
    if (node_config.Has(key) && node_config[key] != lifted) {
      return InvalidConfig(key, " cannot stand beside NetworkInterfaces; set it in each interface");
    }
    if (!lifted.IsNull()) node_config.Set(key, lifted);
  }
  return absl::OkStatus();
}

// Empty if the file names no security group.
absl::StatusOr<std::string> VpcOfGroups(Setup& setup) {
  std::set<std::string> ids;
  for (const std::string& type : setup.TypeNames()) {
    for (const std::string& id : setup.NodeConfig(type)["SecurityGroupIds"].AsStrings()) {
      ids.insert(id);
    }
  }
  if (ids.empty()) return "";
  ASSIGN_OR_RETURN(
      const Value::List groups,
      setup.Collect("DescribeSecurityGroups",
                    {{"Filters", Value::List{Filter("group-id", {ids.begin(), ids.end()})}}},
                    "securityGroupInfo"));
  std::set<std::string> vpcs;
  for (const Value& group : groups) {
    ids.erase(group["groupId"].AsString());
    vpcs.insert(group["vpcId"].AsString());
  }
  if (!ids.empty()) {
    return InvalidConfig("there is no security group ", *ids.begin(), " in ",
                         setup.cluster.api.region());
  }
  if (vpcs.size() > 1) return InvalidConfig("the security groups must all be in one VPC");
  return *vpcs.begin();
}

// In Ray's order: by the configured zones, or else from the last zone to the first.
absl::StatusOr<std::vector<Subnet>> ListSubnets(Setup& setup,
                                                const std::vector<std::string>& zones) {
  ASSIGN_OR_RETURN(const Value::List items, setup.Collect("DescribeSubnets", {}, "subnetSet"));
  std::vector<Subnet> subnets;
  subnets.reserve(items.size());
  for (const Value& item : items) {
    subnets.push_back({item["subnetId"].AsString(), item["vpcId"].AsString(),
                       item["availabilityZone"].AsString(), item["state"].AsString() == "available",
                       item["mapPublicIpOnLaunch"].AsString() == "true"});
  }
  std::ranges::stable_sort(subnets, std::greater(), &Subnet::zone);
  std::ranges::stable_sort(
      subnets, {}, [&](const Subnet& subnet) { return std::ranges::find(zones, subnet.zone); });
  return subnets;
}

// Returns the VPC of the subnets.
absl::StatusOr<std::string> CheckNamed(const Value& node_config, const std::vector<Subnet>& subnets,
                                       SubnetRules rules) {
  for (const Value& interface : node_config["NetworkInterfaces"].AsList()) {
    if (interface["AssociatePublicIpAddress"].AsBool()) rules.must_be_public = false;
  }
  for (const std::string& id : node_config["SubnetIds"].AsStrings()) {
    const auto subnet = std::ranges::find(subnets, id, &Subnet::id);
    const std::string objection =
        subnet == subnets.end() ? "is not in this region" : rules.Objection(*subnet);
    if (!objection.empty()) return InvalidConfig("the subnet ", id, " ", objection);
    rules.vpc = subnet->vpc;
  }
  return rules.vpc;
}

// The subnets that the rules allow, in one VPC.
struct SubnetChoice {
  std::vector<std::string> ids;
  std::string vpc;
};

SubnetChoice UsableSubnets(const std::vector<Subnet>& subnets, SubnetRules rules) {
  std::vector<std::string> ids;
  for (const Subnet& subnet : subnets) {
    if (!rules.Objection(subnet).empty()) continue;
    rules.vpc = subnet.vpc;
    ids.push_back(subnet.id);
  }
  return {ids, rules.vpc};
}

absl::StatusOr<std::optional<Ec2Instance>> FindHead(const Setup& setup) {
  std::vector<std::string> states = {"pending", "running"};
  if (setup.cluster.KeepsStopped()) states.insert(states.end(), {"stopping", "stopped"});
  ASSIGN_OR_RETURN(const std::vector<Ec2Instance> heads,
                   FindMachines(setup.cluster,
                                {Filter(absl::StrCat("tag:", tag::kNodeKind), {tag::kHead}),
                                 Filter("instance-state-name", states)},
                                setup.deadline));
  if (heads.empty()) return std::nullopt;
  return *std::ranges::max_element(heads, {}, [](const Ec2Instance& head) {
    return std::pair(head.IsLive(), head.launched_at);
  });
}

// Another VPC means another security group and so another head, which only the file may ask for.
absl::StatusOr<SubnetChoice> ChooseAmong(const Setup& setup, const std::vector<Subnet>& subnets,
                                         const SubnetRules& rules) {
  const std::optional<Ec2Instance>& head = setup.head;
  SubnetRules with_head = rules;
  const bool head_decides_vpc = head && rules.vpc.empty();
  if (head_decides_vpc) with_head.vpc = head->vpc_id;
  SubnetChoice choice = UsableSubnets(subnets, with_head);
  if (choice.ids.empty() && head && !head->IsLive()) choice = UsableSubnets(subnets, rules);
  if (choice.ids.empty()) {
    return InvalidConfig(
        "no subnet will do. It must be in a zone of provider.availability_zone, in "
        "the VPC of any security groups and, unless provider.use_internal_ips is "
        "set, give public addresses",
        head_decides_vpc && head->IsLive()
            ? absl::StrCat(". Until `down`, it must also be in ", head->vpc_id, " with the head")
            : "");
  }
  if (!head) return choice;
  std::vector<std::string> recalled = RecallSubnets(head->instance, setup.provider(), choice.ids);
  if (!recalled.empty()) choice.ids = std::move(recalled);
  return choice;
}

}  // namespace

absl::StatusOr<VpcByType> ChooseSubnets(Setup& setup) {
  for (const std::string& type : setup.TypeNames()) {
    Value& node_config = setup.NodeConfig(type);
    RETURN_IF_ERROR(WithContext(LiftInterfaces(node_config), "node type " + type));
    if (node_config.Has("SubnetId") && !node_config.Has("SubnetIds")) {
      node_config.Set("SubnetIds", Value::List{node_config["SubnetId"]});
    }
  }
  SubnetRules rules{.zones = setup.cluster.Zones(),
                    .must_be_public = !setup.provider()["use_internal_ips"].AsBool()};
  ASSIGN_OR_RETURN(rules.vpc, VpcOfGroups(setup));
  ASSIGN_OR_RETURN(const std::vector<Subnet> subnets, ListSubnets(setup, rules.zones));

  VpcByType vpcs;
  std::string last_named_vpc = rules.vpc;
  for (const std::string& type : setup.TypeNames()) {
    if (setup.NodeConfig(type)["SubnetIds"].AsStrings().empty()) continue;
    const auto vpc = CheckNamed(setup.NodeConfig(type), subnets, rules);
    RETURN_IF_ERROR(WithContext(vpc.status(), "node type " + type));
    vpcs[type] = last_named_vpc = *vpc;
  }
  rules.vpc = last_named_vpc;
  std::vector<std::string> unnamed = setup.TypeNames();
  std::erase_if(unnamed, [&](const std::string& type) { return vpcs.contains(type); });
  if (unnamed.empty()) return vpcs;
  ASSIGN_OR_RETURN(setup.head, FindHead(setup));
  ASSIGN_OR_RETURN(const SubnetChoice choice, ChooseAmong(setup, subnets, rules));
  for (const std::string& type : unnamed) {
    setup.NodeConfig(type).Set("SubnetIds", StringList(choice.ids));
    vpcs[type] = choice.vpc;
  }
  setup.result.config.Edit("provider").Set(kChosenSubnetsKey, StringList(unnamed));
  return vpcs;
}

absl::Status RecordChosenSubnets(Setup& setup) {
  if (setup.dry_run || !setup.head || !setup.head->IsLive()) return absl::OkStatus();
  const Tags record = ChosenSubnetsTag(setup.result.config);
  if (std::ranges::includes(setup.head->instance.tags, record)) return absl::OkStatus();
  return TagMachines(setup.cluster.api, {setup.head->id()}, TagList(record), setup.deadline);
}

}  // namespace autoscaler::aws
