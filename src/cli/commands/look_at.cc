#include <iostream>

#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/sighting.h"
#include "model/status_macros.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

class LookAtCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override { return WithClusterFile(file_, {}); }

  absl::StatusOr<int> Run() override {
    launcher::EnterWorkingDir(file_);
    ASSIGN_OR_RETURN(const Value seen, launcher::LookAtCluster(file_));
    std::cout << ToJson(seen) << '\n';
    return 0;
  }

 private:
  launcher::ClusterFile file_;
};

}  // namespace

std::unique_ptr<Command> MakeLookAt() { return std::make_unique<LookAtCommand>(); }

}  // namespace autoscaler::cli
