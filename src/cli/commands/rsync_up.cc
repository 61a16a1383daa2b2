#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/transfer.h"

namespace autoscaler::cli {
namespace {

class RsyncUpCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithTransfer(transfer_, {{"-A,--all-nodes", &all_nodes_, "Copy to the workers too"}});
  }

  absl::StatusOr<int> Run() override { return transfer_.Run(launcher::Direction::kUp, all_nodes_); }

 private:
  launcher::FileTransfer transfer_;
  bool all_nodes_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeRsyncUp() { return std::make_unique<RsyncUpCommand>(); }

}  // namespace autoscaler::cli
