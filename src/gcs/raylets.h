#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gcs/client.h"
#include "model/survey.h"

namespace autoscaler::gcs {

struct ClusterWork;
struct Process;

// The calls that go past the GCS, to raylets and their workers. Thread-safe. loop::Gcs has the
// contract of each; cordon.cc, survey.cc and restart_actor.cc say how it is done.
class Raylets {
 public:
  explicit Raylets(Client& gcs) : gcs_(gcs) {}

  absl::StatusOr<Survey> TakeSurvey(const std::vector<std::string>& node_ids, absl::Time deadline);
  absl::Status RestartActor(const std::string& node_id, const std::string& actor_id,
                            absl::Time deadline);

  absl::StatusOr<UncordonedView> Cordon(const std::string& node_id, std::optional<Amount> reserved,
                                        absl::Time deadline);
  absl::Status Uncordon(const std::string& node_id, absl::Time deadline);
  absl::StatusOr<std::set<std::string>> LoadCordons(absl::Time deadline);
  absl::Status SaveCordons(const std::set<std::string>& node_ids, absl::Time deadline);

 private:
  struct Address {
    std::string host;
    int port = 0;
    // Kept open while the raylet is cordoned.
    std::shared_ptr<const Process> process;
  };

  // NotFound if the raylet is dead.
  absl::StatusOr<std::shared_ptr<const Process>> Find(const std::string& node_id, bool keeps_open,
                                                      absl::Time deadline);
  void Forget(const std::string& node_id);
  absl::Status ListAddresses(absl::Time deadline);
  std::map<std::string, ServeReplicas> CountReplicas(const ClusterWork& work, absl::Time deadline);

  Client& gcs_;
  std::mutex mutex_;
  // By node id, of the live raylets when they were last listed.
  std::map<std::string, Address> addresses_;
  // The Serve replicas that have been seen ready. Only a survey uses it, and one runs at a time.
  std::set<std::string> ready_replicas_;
};

// For when no daemon goes on with the cluster of this GCS. Opens every cordon, and withdraws the
// cluster config, which would grow stale.
absl::Status ReleaseCluster(const std::string& gcs_address);

}  // namespace autoscaler::gcs
