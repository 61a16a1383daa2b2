#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/provider.h"
#include "providers/aws/ec2_instances.h"

namespace autoscaler::aws {

// One run of Provider::Prepare. Its steps fill in the same keys and values as Ray does, because the
// launch hash covers them: any difference would make `up` replace a head that Ray launched.
struct Setup {
  const Cluster& cluster;
  const bool dry_run;
  const absl::Time deadline;
  Preparation result;
  // The live head, or else a stopped one that a launch may restart. ChooseSubnets sets it.
  std::optional<Ec2Instance> head;

  const Value& provider() const { return result.config["provider"]; }
  std::vector<std::string> TypeNames() const;
  Value& NodeConfig(const std::string& type);

  // Adds `what` to the reported creations. Returns whether to create it: false in a dry run.
  bool WillCreate(std::string what);

  absl::StatusOr<Value> Call(Service service, absl::string_view action,
                             Value::Map parameters) const;
  absl::StatusOr<Value::List> Collect(absl::string_view action, Value::Map parameters,
                                      absl::string_view set) const;
};

}  // namespace autoscaler::aws
