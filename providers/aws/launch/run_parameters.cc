#include "providers/aws/launch/run_parameters.h"

#include "absl/strings/escaping.h"
#include "providers/aws/ec2_instances.h"
#include "support/digest.h"
#include "support/json.h"

namespace autoscaler::aws {
namespace {

bool TagsInstances(const Value& specification) {
  return specification["ResourceType"].AsString() == "instance";
}

}  // namespace

Value InstanceTags(const LaunchRequest& request) {
  Tags tags = request.tags;
  for (const Value& specification : request.node_type.node_config["TagSpecifications"].AsList()) {
    if (!TagsInstances(specification)) continue;
    for (const Value& entry : specification["Tags"].AsList()) {
      const std::string key = entry["Key"].AsString();
      const Value& value = entry["Value"];
      const std::string text =
          value.IsString() || value.IsNull() ? value.AsString() : ToJson(value);
      if (key == "Name") {
        tags[tag::kNodeName] = text;
      } else {
        tags.emplace(key, text);
      }
    }
  }
  return TagList(tags);
}

std::vector<std::string> SubnetsToTry(const Value& node_config) {
  std::vector<std::string> subnets = node_config["SubnetIds"].AsStrings();
  if (subnets.empty() || !node_config["NetworkInterfaces"].AsList().empty()) return {""};
  return subnets;
}

Value RunParameters(const ProviderContext& context, const LaunchRequest& request,
                    const LaunchStep& step) {
  Value parameters = request.node_type.node_config;
  // As in Ray, the profile is under `head_node`, so that workers of the head's type do not get it.
  if (IsForHead(request) && !parameters.Has("IamInstanceProfile")) {
    parameters.Set("IamInstanceProfile", context.config["head_node"]["IamInstanceProfile"]);
  }
  // SubnetIds is Ray's own key, and interfaces carry their own groups.
  parameters.Erase("SubnetIds");
  if (!parameters["NetworkInterfaces"].AsList().empty()) parameters.Erase("SecurityGroupIds");
  if (!step.subnet.empty()) parameters.Set("SubnetId", step.subnet);
  if (parameters["UserData"].IsString()) {
    parameters.Set("UserData", absl::Base64Escape(parameters["UserData"].AsString()));
  }

  Value specifications;
  specifications.Append(Value::Map{{"ResourceType", "instance"}, {"Tags", InstanceTags(request)}});
  for (const Value& specification : parameters["TagSpecifications"].AsList()) {
    if (!TagsInstances(specification)) specifications.Append(specification);
  }
  parameters.Set("TagSpecifications", specifications);

  parameters.Set("MinCount", step.min_count);
  parameters.Set("MaxCount", step.max_count);
  const Value identity = Value::List{context.cluster_name, request.request_id, step.subnet,
                                     step.min_count, step.max_count};
  parameters.Set("ClientToken", absl::BytesToHexString(Sha256(ToJson(identity))));
  return parameters;
}

}  // namespace autoscaler::aws
