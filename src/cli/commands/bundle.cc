#include "cli/commands/commands.h"
#include "model/status_macros.h"
#include "portable/portable.h"

namespace autoscaler::cli {
namespace {

class BundleCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return {{"FOLDER", &folder_, "Where bin/autoscaler and lib/autoscaler are written", true}};
  }

  absl::StatusOr<int> Run() override {
    RETURN_IF_ERROR(portable::WriteOwn(folder_));
    return 0;
  }

 private:
  std::string folder_;
};

}  // namespace

std::unique_ptr<Command> MakeBundle() { return std::make_unique<BundleCommand>(); }

}  // namespace autoscaler::cli
