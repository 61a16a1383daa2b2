#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/console.h"
#include "launcher/site.h"
#include "launcher/state_folder.h"
#include "launcher/supervision.h"
#include "model/status_macros.h"

namespace autoscaler::cli {
namespace {

class StopDaemonCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(arguments_,
                           {{"--here", &here_, "Stop the one on this machine, not the head's"},
                            {"--forget", &forget_, "With --here: also delete what it remembers"}});
  }

  absl::StatusOr<int> Run() override {
    if (forget_ && !here_) return absl::InvalidArgumentError("--forget goes with --here");
    RETURN_IF_ERROR(here_ ? StopHere() : StopOnHead());
    return 0;
  }

 private:
  absl::Status StopOnHead() const {
    ASSIGN_OR_RETURN(const launcher::Cluster cluster, launcher::Cluster::OpenAsRunning(arguments_));
    RETURN_IF_ERROR(launcher::OpenSite(cluster)->StopDaemon());
    launcher::PrintNote("No daemon runs for the cluster " + cluster.config.cluster_name +
                        " now; its nodes stay as they are.");
    return absl::OkStatus();
  }

  // With --cluster-name, a broken file cannot keep the daemon running.
  absl::Status StopHere() const {
    std::string name = arguments_.overrides.cluster_name.value_or("");
    if (name.empty()) {
      ASSIGN_OR_RETURN(const config::ClusterConfig config, arguments_.Load());
      name = config.cluster_name;
    }
    ASSIGN_OR_RETURN(const ClusterPaths paths, launcher::FindStateFolderOfName(arguments_, name));
    const launcher::Supervision supervision(paths);
    RETURN_IF_ERROR(supervision.Stop());
    if (forget_) supervision.Forget();
    return absl::OkStatus();
  }

  launcher::ClusterFile arguments_;
  bool here_ = false;
  bool forget_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeStopDaemon() { return std::make_unique<StopDaemonCommand>(); }

}  // namespace autoscaler::cli
