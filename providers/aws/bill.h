#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "config/cloud_account.h"
#include "providers/aws/ec2_instances.h"

namespace autoscaler::aws {

// Disks without DeleteOnTermination. Once their machine is terminated, nothing in EC2 ties them to
// it or to the cluster. Thread-safe.
class SurvivingDisks {
 public:
  // Tags and remembers those of machines that are about to be terminated. A failure is only logged.
  void Mark(const Cluster& cluster, const std::vector<Ec2Instance>& doomed, absl::Time deadline);

  // Adds the remembered disks, and the tagged ones that no machine uses.
  void AddTo(const Cluster& cluster, config::Bill& bill, absl::Time deadline);

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> machine_by_disk_;
};

// CloudAccount::ListBilled.
config::Bill FindBilled(const Cluster& cluster, SurvivingDisks& survivors, absl::Time deadline);

}  // namespace autoscaler::aws
