#include "providers/aws/setup/security_group.h"

#include <algorithm>
#include <set>

#include "model/status_macros.h"
#include "providers/aws/client/errors.h"

namespace autoscaler::aws {
namespace {

absl::StatusOr<std::string> CreateGroup(Setup& setup, const std::string& name,
                                        const std::string& vpc) {
  const Tags tags = {{"ray-autoscaler", "true"},
                     {tag::kClusterName, setup.cluster.context.cluster_name}};
  const Value specification =
      Value::Map{{"ResourceType", "security-group"}, {"Tags", TagList(tags)}};
  ASSIGN_OR_RETURN(const Value group,
                   setup.Call(Service::kEc2, "CreateSecurityGroup",
                              {{"GroupName", name},
                               {"GroupDescription", "Nodes of a Ray cluster"},
                               {"VpcId", vpc},
                               {"TagSpecifications", Value::List{specification}}}));
  return group["groupId"].AsString();
}

absl::Status AddRules(Setup& setup, const std::string& id, std::set<std::string> peers) {
  peers.insert(id);
  Value inside = Value::Map{{"IpProtocol", "-1"}, {"FromPort", -1}, {"ToPort", -1}};
  for (const std::string& peer : peers) {
    inside.Edit("UserIdGroupPairs").Append(Value::Map{{"GroupId", peer}});
  }
  const int64_t port = setup.cluster.context.config["auth"]["ssh_port"].AsInt(22);
  Value ssh = Value::Map{{"IpProtocol", "tcp"}, {"FromPort", port}, {"ToPort", port}};
  ssh.Edit("IpRanges").Append(Value::Map{{"CidrIp", "0.0.0.0/0"}});
  Value::List rules = {inside, ssh};
  for (const Value& rule : setup.provider()["security_group"]["IpPermissions"].AsList()) {
    if (std::ranges::count(rules, rule) == 0) rules.push_back(rule);
  }
  const auto is_unknown = [](const absl::Status& error) {
    return ErrorCode(error) == "InvalidGroup.NotFound";
  };
  const Value parameters = Value::Map{{"GroupId", id}, {"IpPermissions", rules}};
  const absl::StatusOr<Value> reply = setup.cluster.api.CallUntilVisible(
      "AuthorizeSecurityGroupIngress", parameters, is_unknown, absl::Seconds(30), setup.deadline);
  const absl::Status& status = reply.status();
  return ErrorCode(status) == "InvalidPermission.Duplicate" ? absl::OkStatus() : status;
}

// Returns the group's id, which is empty in a dry run if the group does not exist yet.
absl::StatusOr<std::string> EnsureGroupIn(Setup& setup, const std::string& vpc,
                                          const std::set<std::string>& peers) {
  const std::string name = setup.provider()["security_group"]["GroupName"].AsString(
      "ray-autoscaler-" + setup.cluster.context.cluster_name);
  ASSIGN_OR_RETURN(
      const Value::List groups,
      setup.Collect("DescribeSecurityGroups", {{"Filters", Value::List{Filter("vpc-id", {vpc})}}},
                    "securityGroupInfo"));
  const auto found = std::ranges::find(
      groups, name, [](const Value& group) { return group["groupName"].AsString(); });
  const bool exists = found != groups.end();
  std::string id = exists ? (*found)["groupId"].AsString() : "";
  if (exists && !(*found)["ipPermissions"].AsList().empty()) return id;
  if (!setup.WillCreate(absl::StrCat(exists ? "rules of " : "", "security group ", name, " in ",
                                     vpc, ", open to SSH from anywhere"))) {
    return id;
  }
  if (!exists) {
    ASSIGN_OR_RETURN(id, CreateGroup(setup, name, vpc));
  }
  RETURN_IF_ERROR(AddRules(setup, id, peers));
  return id;
}

}  // namespace

absl::Status EnsureSecurityGroup(Setup& setup, const VpcByType& vpcs) {
  // Nodes in the user's own groups must reach those in ours.
  std::set<std::string> peers;
  std::map<std::string, std::vector<std::string>> types_by_vpc;
  for (const auto& [type, vpc] : vpcs) {
    const std::vector<std::string> named = setup.NodeConfig(type)["SecurityGroupIds"].AsStrings();
    peers.insert(named.begin(), named.end());
    if (!setup.NodeConfig(type).Has("SecurityGroupIds")) types_by_vpc[vpc].push_back(type);
  }
  for (const auto& [vpc, types] : types_by_vpc) {
    ASSIGN_OR_RETURN(const std::string id, EnsureGroupIn(setup, vpc, peers));
    if (id.empty()) continue;
    for (const std::string& type : types) {
      setup.NodeConfig(type).Set("SecurityGroupIds", StringList({id}));
    }
  }
  return absl::OkStatus();
}

}  // namespace autoscaler::aws
