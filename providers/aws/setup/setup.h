#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/provider.h"
#include "providers/aws/ec2_instances.h"

namespace autoscaler::aws {

// One run of Provider::Prepare. Its steps fill in the same keys with the same values as Ray does,
// because the launch hash covers them: any difference would replace the head of Ray's cluster.
struct Setup {
  const Cluster& cluster;
  const bool dry_run;
  const absl::Time deadline;
  Preparation result;

  const Value& provider() const { return result.config["provider"]; }
  std::vector<std::string> TypeNames() const;
  Value& NodeConfig(const std::string& type);

  // Lists something that is missing, and says whether to go on and create it.
  bool WillCreate(std::string what);

  absl::StatusOr<Value> Call(Service service, absl::string_view action,
                             Value::Map parameters) const;
  absl::StatusOr<Value::List> Collect(absl::string_view action, Value::Map parameters,
                                      absl::string_view set) const;
};

}  // namespace autoscaler::aws
