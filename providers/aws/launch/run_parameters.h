#pragma once

#include <string>
#include <vector>

#include "autoscaler/provider.h"
#include "autoscaler/value.h"
#include "providers/aws/launch/journal.h"

namespace autoscaler::aws {

// The request's tags plus the node config's, in EC2's format. The node config may override "Name",
// but no other tag of the request.
Value InstanceTags(const LaunchRequest& request);

// The subnets to try, in order. {""} if the node config has no SubnetIds or has NetworkInterfaces.
std::vector<std::string> SubnetsToTry(const Value& node_config);

// The parameters of RunInstances. The same step of the same request gives the same client token.
Value RunParameters(const ProviderContext& context, const LaunchRequest& request,
                    const LaunchStep& step);

}  // namespace autoscaler::aws
