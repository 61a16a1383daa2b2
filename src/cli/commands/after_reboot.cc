#include "launcher/after_reboot.h"

#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"

namespace autoscaler::cli {
namespace {

class AfterRebootCommand : public Command {
 public:
  std::vector<Argument> Arguments() override { return WithClusterFile(file_, {}); }

  absl::StatusOr<int> Run() override {
    launcher::RemoveWorkersAfterReboot(file_);
    return 0;
  }

 private:
  launcher::ClusterFile file_;
};

}  // namespace

std::unique_ptr<Command> MakeAfterReboot() { return std::make_unique<AfterRebootCommand>(); }

}  // namespace autoscaler::cli
