#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "providers/aws/ec2_instances.h"

namespace autoscaler::aws {

// Finds out why machines left the listing, or never entered it. EC2 accepts a launch that it cannot
// carry out, ends the machine seconds later, and says why only in its `stateReason`. Thread-safe.
class Casualties {
 public:
  // For machines that were just launched or restarted.
  void Watch(const std::vector<Instance>& launched);
  // For machines that we stop or terminate ourselves.
  void Forget(const std::vector<std::string>& ids);

  // Adds to a listing of live machines those that EC2 ended before they ran, each with a `failure`,
  // until Forget. Logs why EC2 ended any other. Never fails: after an error it adds nothing.
  void AddTo(const Cluster& cluster, std::vector<Ec2Instance>& live, absl::Time deadline);

 private:
  struct Watched {
    // When it was launched, or last listed as live.
    absl::Time alive_at;
    bool was_listed = false;
    bool has_run = false;
  };

  // Records the live machines, and gives the ids of the other watched ones.
  std::vector<std::string> FindMissing(const std::vector<Ec2Instance>& live);

  std::mutex mutex_;
  std::map<std::string, Watched> watched_;
};

}  // namespace autoscaler::aws
