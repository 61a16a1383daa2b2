#include "daemon/daemon.h"

#include <spdlog/spdlog.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "absl/time/clock.h"
#include "daemon/loop.h"
#include "daemon/report/logging.h"
#include "gcs/credentials.h"
#include "model/status_macros.h"
#include "store/state_file.h"
#include "support/file_lock.h"
#include "support/files.h"

namespace autoscaler::daemon {
namespace {

constexpr absl::Duration kStopPatience = absl::Seconds(3);

std::atomic<bool> stop_requested = false;

void HandleSignals() {
  struct sigaction action = {};
  action.sa_handler = [](int) { stop_requested = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);
  sigaction(SIGXFSZ, &action, nullptr);
}

absl::StatusOr<FileLock> LockCluster(const ClusterPaths& paths, absl::string_view cluster_name) {
  RETURN_IF_ERROR(MakePrivateDirectory(paths.dir()));
  absl::StatusOr<FileLock> lock = FileLock::TryAcquire(paths.DaemonLock());
  if (!absl::IsAlreadyExists(lock.status())) return lock;
  return absl::AlreadyExistsError(absl::StrCat(
      "a daemon is already running for cluster ", cluster_name, ", as process ",
      FileLock::Holder(paths.DaemonLock()).value_or(0), "; add --dry-run to watch beside it"));
}

// Nothing if they were lost.
absl::StatusOr<std::optional<Records>> RecoverRecords(const ClusterPaths& paths) {
  absl::StatusOr<Records> records = store::LoadRecords(paths.State());
  if (records.ok()) return *std::move(records);
  if (absl::IsFailedPrecondition(records.status())) return records.status();
  std::error_code ignored;
  if (absl::IsDataLoss(records.status())) {
    const std::string kept = paths.State().string() + ".corrupt";
    std::filesystem::rename(paths.State(), kept, ignored);
    spdlog::warn("The state file is corrupt; kept it as {}, rebuilding from the provider's tags",
                 kept);
    return std::nullopt;
  }
  // Only a daemon that ran before leaves a status.
  if (!std::filesystem::exists(paths.Status(), ignored)) return Records();
  spdlog::warn("The state file {} is missing; rebuilding from the provider's tags",
               paths.State().string());
  return std::nullopt;
}

}  // namespace

absl::Status Run(const Options& options) {
  ASSIGN_OR_RETURN(config::ClusterConfig config, options.load_config());
  RETURN_IF_ERROR(gcs::ChannelCredentialsFromEnvironment().status());
  RETURN_IF_ERROR(gcs::TokenFromEnvironment().status());
  const std::string cluster_name = config.cluster_name;
  const ClusterPaths paths(cluster_name);

  std::optional<FileLock> lock;
  if (!options.dry_run) {
    absl::StatusOr<FileLock> taken = LockCluster(paths, cluster_name);
    // A container's file system may be read-only.
    if (!taken.ok() && (!options.stateless || absl::IsAlreadyExists(taken.status()))) {
      return taken.status();
    }
    if (taken.ok()) lock = *std::move(taken);
  }
  StartLogging(lock ? std::optional(paths.DaemonLog()) : std::nullopt);
  std::optional<Records> records;
  if (options.dry_run) {
    records = store::LoadRecords(paths.State()).value_or(Records());
  } else if (!options.stateless) {
    ASSIGN_OR_RETURN(records, RecoverRecords(paths));
  }

  ConfigSource config_source(options, std::move(config));
  ASSIGN_OR_RETURN(std::shared_ptr<const Deployment> deployment, config_source.Start());
  const bool watches = options.dry_run || deployment->provider->Describe().read_only;
  spdlog::info("{} cluster {} on provider {}", watches ? "Only watching" : "Scaling", cluster_name,
               deployment->config.provider_type);
  Publisher publisher(paths.Status());
  if (!options.dry_run) {
    const bool on_cluster = options.stateless || deployment->provider->Describe().needs_bootstrap;
    RETURN_IF_ERROR(publisher.Listen(options, on_cluster));
  }
  Loop loop(options, config_source, publisher, std::move(deployment), std::move(records));
  HandleSignals();
  loop.RunUntil(stop_requested);
  spdlog::info("Stopping; the nodes keep running");
  // Whatever a hung call goes on to do is on record, and the next run picks it up.
  const absl::Time deadline = absl::Now() + kStopPatience;
  if (!loop.Stop(deadline) || !config_source.Stop(deadline)) std::quick_exit(EXIT_SUCCESS);
  return absl::OkStatus();
}

}  // namespace autoscaler::daemon
