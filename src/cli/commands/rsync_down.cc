#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/transfer.h"

namespace autoscaler::cli {
namespace {

class RsyncDownCommand : public Command {
 public:
  std::vector<Argument> Arguments() override { return WithTransfer(transfer_, {}); }

  absl::StatusOr<int> Run() override {
    return transfer_.Run(launcher::Direction::kDown, /*all_nodes=*/false);
  }

 private:
  launcher::FileTransfer transfer_;
};

}  // namespace

std::unique_ptr<Command> MakeRsyncDown() { return std::make_unique<RsyncDownCommand>(); }

}  // namespace autoscaler::cli
