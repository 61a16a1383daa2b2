#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/instance.h"
#include "config/cluster_config.h"
#include "gcs/client.h"
#include "model/controls.h"

namespace autoscaler::daemon {

struct Usage {
  // What uses the cluster, as a clause: "a job is running". Empty if nothing does.
  std::string user;
  // If nothing does: differs between two looks if a job or a login has come and gone between them,
  // or Ray was restarted.
  std::string stamp;
};

// A pause or a schedule's open window, as a clause. Empty if there is neither.
std::string OperatorsHold(const Controls& controls, const Policy& policy);

// Finds out whether a cluster is in use. An error means that this is not known. Calls block.
class UsageProbe {
 public:
  explicit UsageProbe(ClusterPaths paths) : paths_(std::move(paths)) {}

  absl::StatusOr<bool> HasStandingRequest() const;

  // Looks at Ray's jobs, actors, placement groups and demand.
  absl::StatusOr<Usage> LookAtRay(const std::string& gcs_address);

  // A login on one of these machines, as a clause, or "". This process must be on the head.
  absl::StatusOr<std::string> FindLoginOn(const std::vector<Instance>& machines,
                                          const config::ClusterConfig& config) const;

 private:
  const ClusterPaths paths_;
  std::unique_ptr<gcs::Client> gcs_;
};

}  // namespace autoscaler::daemon
