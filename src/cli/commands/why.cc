#include "status/why.h"

#include <iostream>

#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/daemon_status.h"
#include "model/status_macros.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

class WhyCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(
        cluster_, {
                      {"--node", &node_,
                       "Explain only the node with this instance id, address or Ray node id"},
                      {"--json", &json_, "Print JSON"},
                  });
  }

  absl::StatusOr<int> Run() override {
    std::vector<std::string> flags;
    if (!node_.empty()) flags.push_back("--node=" + node_);
    if (json_) flags.emplace_back("--json");
    return launcher::RunBesideDaemon(cluster_, "why", flags,
                                     std::bind_front(&WhyCommand::Show, this));
  }

 private:
  absl::StatusOr<int> Show(const config::ClusterConfig& config) const {
    ASSIGN_OR_RETURN(const status::Status status, launcher::ReadDaemonStatus(config));
    RETURN_IF_ERROR(status::CheckHasNode(status, node_));
    std::cout << (json_ ? ToPrettyJson(status::WhyValue(status, node_)) + "\n"
                        : status::WhyText(status, node_));
    return 0;
  }

  launcher::ClusterFile cluster_;
  std::string node_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeWhy() { return std::make_unique<WhyCommand>(); }

}  // namespace autoscaler::cli
