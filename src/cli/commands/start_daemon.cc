#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/local_site.h"
#include "model/status_macros.h"

namespace autoscaler::cli {
namespace {

class StartDaemonCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithFileAndLimits(
        arguments_,
        {{"--restart", &restart_, "Replace a running daemon"},
         {"--confirm-edit", &confirm_edit_, "Have it act at once on limits that end work"},
         {"--check", &check_, "Only exit with 0 if a sound one runs, else 1"}});
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const launcher::Cluster cluster, launcher::Cluster::Open(arguments_));
    const launcher::Supervision supervision(cluster.config.Paths());
    if (check_) return supervision.DaemonPid() && supervision.Ailment().empty() ? 0 : 1;
    ASSIGN_OR_RETURN(const Instance head, cluster.Head());
    RETURN_IF_ERROR(launcher::LocalSite(cluster).StartHead(head, {.restart_only = restart_}));
    if (confirm_edit_) RETURN_IF_ERROR(launcher::LocalSite(cluster).ConfirmEdit());
    return 0;
  }

 private:
  launcher::ClusterFile arguments_;
  bool restart_ = false;
  bool confirm_edit_ = false;
  bool check_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeStartDaemon() { return std::make_unique<StartDaemonCommand>(); }

}  // namespace autoscaler::cli
