#include <iostream>

#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/last_good_config.h"
#include "launcher/spending.h"
#include "model/status_macros.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

class CostCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(file_, {{"--json", &json_, "Print JSON, with every day, type and job"}});
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const config::ClusterConfig config, launcher::LoadInForce(file_));
    ASSIGN_OR_RETURN(const status::CostReport report, launcher::ReadCost(file_, config));
    std::cout << (json_ ? ToPrettyJson(status::CostValue(config.cluster_name, report)) + "\n"
                        : status::CostText(config.cluster_name, report));
    return 0;
  }

 private:
  launcher::ClusterFile file_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCost() { return std::make_unique<CostCommand>(); }

}  // namespace autoscaler::cli
