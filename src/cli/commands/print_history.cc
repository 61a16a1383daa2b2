#include <iostream>

#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/last_good_config.h"
#include "launcher/recorded_history.h"
#include "model/status_macros.h"

namespace autoscaler::cli {
namespace {

class PrintHistoryCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override { return WithClusterFile(cluster_, {}); }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const config::ClusterConfig config, launcher::LoadInForce(cluster_));
    ASSIGN_OR_RETURN(const std::string text, launcher::ReadHistoryHere(config));
    std::cout << text;
    return 0;
  }

 private:
  launcher::ClusterFile cluster_;
};

}  // namespace

std::unique_ptr<Command> MakePrintHistory() { return std::make_unique<PrintHistoryCommand>(); }

}  // namespace autoscaler::cli
