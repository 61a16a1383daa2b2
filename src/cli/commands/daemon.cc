#include "daemon/daemon.h"

#include "cli/cluster/cluster_arguments.h"
#include "cli/cluster/last_good_config.h"
#include "cli/commands/commands.h"
#include "cli/launcher/worker_setup.h"
#include "cli/providers.h"
#include "model/status_macros.h"

namespace autoscaler::cli {
namespace {

class DaemonCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return cluster_.WithLimits({
        {"--address", &options_.gcs_address, "HOST:PORT of Ray's GCS, if not the head's"},
        {"--metrics-address", &options_.metrics_address,
         "HOST:PORT for metrics and health, or off"},
        {"--page-address", &options_.page_address, "HOST:PORT for the status page, or off"},
        {"--dry-run", &options_.dry_run, "Only read, and say what would be done"},
    });
  }

  absl::StatusOr<int> Run() override {
    options_.load_config = [this] {
      return std::exchange(is_starting_, false) ? LoadToResume(cluster_) : cluster_.Load();
    };
    options_.on_config = [this](const config::ClusterConfig& config) {
      cluster_name_ = config.cluster_name;
      if (!options_.dry_run) KeepLastGoodConfig(cluster_, config);
    };
    options_.make_provider = [this](ProviderContext context) {
      // This provider lists what the GCS knows, so it must ask the same one.
      if (context.config["provider"]["type"] == "readonly" && !options_.gcs_address.empty()) {
        context.config.Edit("provider").Set("gcs_address", options_.gcs_address);
      }
      return MakeProvider(context);
    };
    AddWorkerSetup(options_);
    RETURN_IF_ERROR(daemon::Run(options_));
    if (!options_.dry_run) DropLastGoodConfig(cluster_name_);
    return 0;
  }

 private:
  ClusterArguments cluster_;
  daemon::Options options_;
  bool is_starting_ = true;
  std::string cluster_name_;
};

}  // namespace

std::unique_ptr<Command> MakeDaemon() { return std::make_unique<DaemonCommand>(); }

}  // namespace autoscaler::cli
