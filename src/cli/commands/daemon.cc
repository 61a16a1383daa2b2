#include "daemon/daemon.h"

#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "daemon/autostop/record.h"
#include "launcher/last_good_config.h"
#include "launcher/state_folder.h"
#include "launcher/supervision.h"
#include "model/status_macros.h"

namespace autoscaler::cli {
namespace {

class DaemonCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithFileAndLimits(
        cluster_,
        {
            {"--address", &options_.gcs_address, "HOST:PORT of Ray's GCS, if not the head's"},
            {"--metrics-address", &options_.metrics_address,
             "HOST:PORT for metrics and health, or off"},
            {"--page-address", &options_.page_address, "HOST:PORT for the status page, or off"},
            {"--dry-run", &options_.dry_run, "Only read, and say what would be done"},
        });
  }

  absl::StatusOr<int> Run() override {
    launcher::EnterWorkingDir(cluster_);
    ASSIGN_OR_RETURN(const config::ClusterConfig first, launcher::LoadToResume(cluster_));
    if (!options_.dry_run) launcher::ClaimStateFolder(cluster_, first).IgnoreError();
    options_.load_config = [&, is_starting = true]() mutable {
      return std::exchange(is_starting, false) ? first : cluster_.Load(first.state_folder);
    };
    options_.on_config = [this](const config::ClusterConfig& config) {
      if (options_.dry_run) return;
      launcher::ClaimStateFolder(cluster_, config).IgnoreError();
      launcher::KeepLastGoodConfig(cluster_, config);
    };
    RETURN_IF_ERROR(daemon::Run(options_));
    if (!options_.dry_run) launcher::DropLastGoodConfig(first.Paths());
    if (!options_.dry_run && daemon::LoadAutostopRecord(first.Paths()).IsDone()) {
      launcher::Supervision(first.Paths()).Forget();
      launcher::ReleaseStateFolder(first);
    }
    return 0;
  }

 private:
  launcher::ClusterFile cluster_;
  daemon::Options options_;
};

}  // namespace

std::unique_ptr<Command> MakeDaemon() { return std::make_unique<DaemonCommand>(); }

}  // namespace autoscaler::cli
