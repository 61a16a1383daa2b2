#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "autoscaler/value.h"
#include "providers/aws/client/profile.h"

namespace autoscaler::aws {

enum class Service : uint8_t { kEc2, kIam, kPricing, kSts };

struct Endpoint {
  std::string url;
  // The region and service that requests are signed for.
  std::string region;
  std::string service;
  std::string api_version;
};

// `provider` is that section of the cluster file. AWS_ENDPOINT_URL[_SERVICE], or `endpoint_url` in
// the profile or in `aws_credentials`, overrides the URL.
Endpoint FindEndpoint(Service service, const Value& provider, const Profile& profile);

// "aws", "aws-cn" or "aws-us-gov", as in an ARN.
absl::string_view Partition(absl::string_view region);

}  // namespace autoscaler::aws
