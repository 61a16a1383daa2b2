#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/supervision.h"
#include "model/status_macros.h"

namespace autoscaler::cli {
namespace {

class SuperviseCommand : public Command {
 public:
  std::vector<Argument> Arguments() override { return WithFileAndLimits(arguments_, {}); }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const config::ClusterConfig config, arguments_.Load());
    RETURN_IF_ERROR(
        launcher::Supervision(config.Paths()).Supervise(arguments_, config.cluster_name));
    return 0;
  }

 private:
  launcher::ClusterFile arguments_;
};

}  // namespace

std::unique_ptr<Command> MakeSupervise() { return std::make_unique<SuperviseCommand>(); }

}  // namespace autoscaler::cli
