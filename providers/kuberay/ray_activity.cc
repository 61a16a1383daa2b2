#include "providers/kuberay/ray_activity.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "gcs/client.h"
#include "gcs/jobs.h"
#include "model/status_macros.h"

namespace autoscaler::kuberay {

AskRay AskRayOverGrpc() {
  return [client = std::shared_ptr<gcs::Client>()](
             const std::string& gcs_address, const std::string& head_pod,
             absl::Time deadline) mutable -> absl::StatusOr<RayActivity> {
    if (!client || client->address() != gcs_address) {
      ASSIGN_OR_RETURN(client, gcs::Client::Create(gcs_address));
    }
    ASSIGN_OR_RETURN(const gcs::Jobs jobs, gcs::GetJobs(*client, deadline));
    if (jobs.any_alive) return RayActivity{.has_job = true};
    ASSIGN_OR_RETURN(const Snapshot snapshot, client->GetSnapshot(deadline));
    if (std::ranges::none_of(snapshot.nodes, [&](const RayNode& node) {
          return node.IsAlive() && node.instance_id == head_pod;
        })) {
      return absl::FailedPreconditionError(
          absl::StrCat("the GCS at ", gcs_address, " has no live node in Pod ", head_pod));
    }
    return RayActivity{.head_pod = head_pod,
                       .session_name = snapshot.session_name,
                       .last_job_end_ms = jobs.last_end_ms};
  };
}

}  // namespace autoscaler::kuberay
