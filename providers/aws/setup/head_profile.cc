#include "providers/aws/setup/head_profile.h"

#include <string>
#include <utility>

#include "model/status_macros.h"
#include "providers/aws/client/errors.h"

namespace autoscaler::aws {
namespace {

// The name of both the instance profile and its role.
constexpr char kDefaultName[] = "ray-autoscaler-v1";
constexpr char kCloudWatchName[] = "ray-autoscaler-cloudwatch-v1";

constexpr char kTrustEc2[] = R"({"Version": "2012-10-17", "Statement": [{"Effect": "Allow",
  "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}]})";
constexpr char kReadPrices[] = R"({"Version": "2012-10-17", "Statement": [{"Effect": "Allow",
  "Action": "pricing:GetProducts", "Resource": "*"}]})";

// `kind` is "Role" or "InstanceProfile". Null if there is none.
absl::StatusOr<Value> FindEntity(const Setup& setup, const std::string& kind, const char* name) {
  const absl::StatusOr<Value> reply =
      setup.Call(Service::kIam, "Get" + kind, {{kind + "Name", name}});
  if (ErrorCode(reply.status()) == "NoSuchEntity") return Value();
  RETURN_IF_ERROR(reply.status());
  return (*reply)[kind];
}

absl::Status ChangeIam(const Setup& setup, absl::string_view action, Value::Map parameters) {
  return setup.Call(Service::kIam, action, std::move(parameters)).status();
}

absl::Status CreateRole(const Setup& setup) {
  RETURN_IF_ERROR(ChangeIam(setup, "CreateRole",
                            {{"RoleName", kDefaultName}, {"AssumeRolePolicyDocument", kTrustEc2}}));
  for (const char* policy : {"AmazonEC2FullAccess", "AmazonS3FullAccess"}) {
    const std::string arn =
        absl::StrCat("arn:", Partition(setup.cluster.api.region()), ":iam::aws:policy/", policy);
    // The next `up` would take the role for complete, so the error tells the user to repair it.
    RETURN_IF_ERROR(WithContext(
        ChangeIam(setup, "AttachRolePolicy", {{"RoleName", kDefaultName}, {"PolicyArn", arn}}),
        absl::StrCat("the new role ", kDefaultName, " lacks ", policy,
                     "; attach it or delete the role")));
  }
  const absl::Status prices = ChangeIam(
      setup, "PutRolePolicy",
      {{"RoleName", kDefaultName}, {"PolicyName", "read-prices"}, {"PolicyDocument", kReadPrices}});
  if (!prices.ok()) {
    setup.cluster.context.log(
        absl::StrCat("warning: the head will not see on-demand prices: ", prices.message()));
  }
  return absl::OkStatus();
}

// Null in a dry run if the profile does not exist yet.
absl::StatusOr<Value> EnsureDefaultProfile(Setup& setup) {
  ASSIGN_OR_RETURN(Value profile, FindEntity(setup, "InstanceProfile", kDefaultName));
  if (!profile["Roles"].AsList().empty()) return profile;
  ASSIGN_OR_RETURN(const Value role, FindEntity(setup, "Role", kDefaultName));
  if (role.IsNull() && setup.WillCreate(absl::StrCat("IAM role ", kDefaultName,
                                                     ", with full access to EC2 and S3"))) {
    RETURN_IF_ERROR(CreateRole(setup));
  }
  if (!setup.WillCreate(absl::StrCat("instance profile ", kDefaultName, ", for the head"))) {
    return profile;
  }
  if (profile.IsNull()) {
    ASSIGN_OR_RETURN(const Value created, setup.Call(Service::kIam, "CreateInstanceProfile",
                                                     {{"InstanceProfileName", kDefaultName}}));
    profile = created["InstanceProfile"];
  }
  RETURN_IF_ERROR(ChangeIam(setup, "AddRoleToInstanceProfile",
                            {{"InstanceProfileName", kDefaultName}, {"RoleName", kDefaultName}}));
  return profile;
}

}  // namespace

absl::Status EnsureHeadProfile(Setup& setup) {
  Value& config = setup.result.config;
  config.Erase("head_node");
  if (setup.NodeConfig(config["head_node_type"].AsString()).Has("IamInstanceProfile")) {
    return absl::OkStatus();
  }
  Value profile;
  // We install no CloudWatch agent, but a head that Ray launched with the agent keeps its profile.
  if (setup.provider()["cloudwatch"]["agent"].Has("config")) {
    ASSIGN_OR_RETURN(profile, FindEntity(setup, "InstanceProfile", kCloudWatchName));
  }
  if (profile.IsNull()) {
    ASSIGN_OR_RETURN(profile, EnsureDefaultProfile(setup));
  }
  if (!profile.IsNull()) {
    config.Edit("head_node").Edit("IamInstanceProfile").Set("Arn", profile["Arn"]);
  }
  return absl::OkStatus();
}

}  // namespace autoscaler::aws
