#include "providers/aws/client/endpoints.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "support/environment.h"

namespace autoscaler::aws {
namespace {

Endpoint PublicEndpoint(Service service, const std::string& region) {
  const bool china = Partition(region) == "aws-cn";
  const auto url = [china](absl::string_view host, absl::string_view place) {
    return absl::StrCat("https://", host, ".", place, ".amazonaws.com", china ? ".cn" : "");
  };
  if (service == Service::kEc2) return {url("ec2", region), region, "ec2", "2016-11-15"};
  if (service == Service::kSts) return {url("sts", region), region, "sts", "2011-06-15"};
  if (service == Service::kPricing) {
    const std::string home = china ? "cn-northwest-1" : "us-east-1";
    return {url("api.pricing", home), home, "pricing", ""};
  }
  if (china) return {url("iam", "cn-north-1"), "cn-north-1", "iam", "2010-05-08"};
  if (Partition(region) == "aws-us-gov") {
    return {url("iam", "us-gov"), "us-gov-west-1", "iam", "2010-05-08"};
  }
  return {"https://iam.amazonaws.com", "us-east-1", "iam", "2010-05-08"};
}

}  // namespace

absl::string_view Partition(absl::string_view region) {
  if (absl::StartsWith(region, "cn-")) return "aws-cn";
  return absl::StartsWith(region, "us-gov-") ? "aws-us-gov" : "aws";
}

Endpoint FindEndpoint(Service service, const Value& provider, const Profile& profile) {
  Endpoint endpoint = PublicEndpoint(service, provider["region"].AsString());
  const std::string configured =
      EnvVariable("AWS_ENDPOINT_URL_" + absl::AsciiStrToUpper(endpoint.service),
                  profile.Setting("AWS_ENDPOINT_URL", "endpoint_url"));
  const bool ignored = absl::EqualsIgnoreCase(
      profile.Setting("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls"),
      "true");
  if (!configured.empty() && !ignored) endpoint.url = configured;
  // Ray passes all of `aws_credentials` to boto3, so cluster files also set endpoint_url there.
  endpoint.url = provider["aws_credentials"]["endpoint_url"].AsString(endpoint.url);
  return endpoint;
}

}  // namespace autoscaler::aws
