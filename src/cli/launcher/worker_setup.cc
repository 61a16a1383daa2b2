#include "cli/launcher/worker_setup.h"

#include <memory>

#include "model/status_macros.h"
#include "node_setup/worker_updater.h"
#include "providers/local/local.h"
#include "support/cluster_paths.h"

namespace autoscaler::cli {
namespace {

// The daemon runs on the head, also when it was started by hand with the user's own file.
Value AsOnHead(Value config) {
  if (!config["provider"].Has(node_setup::kUploadKey)) {
    config.Edit("provider").Set(node_setup::kUploadKey, "");
  }
  return config;
}

node_setup::WorkerJob ToWorkerJob(const daemon::SetupJob& job) {
  return {.access = {AsOnHead(job.config.resolved), ClusterPaths(job.config.cluster_name).dir()},
          .policy = job.config.policy,
          .provider = job.provider,
          .worker = job.worker,
          .head = job.head,
          .stop = job.stop};
}

}  // namespace

config::ClusterConfig AsDaemonSees(config::ClusterConfig config) {
  if (config.provider_type == "local") config.resolved = AsOnHead(config.resolved);
  if (local::ListsHosts(config.resolved)) local::AssignHostsToTypes(config.resolved, config.policy);
  return config;
}

void AddWorkerSetup(daemon::Options& options) {
  options.load_config = [load = options.load_config]() -> absl::StatusOr<config::ClusterConfig> {
    ASSIGN_OR_RETURN(config::ClusterConfig config, load());
    return AsDaemonSees(std::move(config));
  };
  const auto keeper = std::make_shared<node_setup::WorkerUpdater>();
  options.set_up_worker = [keeper](const daemon::SetupJob& job) {
    return keeper->Start(ToWorkerJob(job));
  };
  options.update_worker = [keeper](const daemon::SetupJob& job) {
    return keeper->Update(ToWorkerJob(job));
  };
}

}  // namespace autoscaler::cli
