#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "providers/aws/ec2_instances.h"

namespace autoscaler::aws {

// Hands out stopped machines, each to one launch only, although listings go on showing a machine
// as stopped for a while after it is started. Thread-safe.
class StoppedMachines {
 public:
  // Up to `request.count` machines with the request's kind, type, and launch or machine hash. Waits
  // a while for machines that are still stopping. Fails if the head is still stopping, to keep its
  // disk.
  absl::StatusOr<std::vector<std::string>> Claim(const Cluster& cluster,
                                                 const LaunchRequest& request, absl::Time deadline);

  // Makes machines claimable again, after they were stopped again or could not be started.
  void Release(const std::vector<std::string>& ids);

 private:
  // Adds to `ids`, and returns whether waiting could bring more.
  bool ClaimFrom(const std::vector<Ec2Instance>& parked, const LaunchRequest& request,
                 std::vector<std::string>& ids);

  std::mutex mutex_;
  std::map<std::string, absl::Time> held_until_;
};

}  // namespace autoscaler::aws
