#include "cli/commands/commands.h"
#include "cli/commands/sandbox/sandbox_arguments.h"
#include "model/status_macros.h"

namespace autoscaler::cli {
namespace {

class SandboxMarket final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return sandbox_.With({
        {"--type", &node_type_, "The node type", true},
        {"--offering", &offering_, "Only its offerings that match this pattern, such as '*/spot'"},
        {"--capacity", &capacity_, "How many can exist at once; 0 is sold out (default: no limit)"},
        {"--never-joins", &never_joins_, "New machines boot, but Ray does not start on them"},
    });
  }

  absl::StatusOr<int> Run() override {
    RETURN_IF_ERROR(sandbox_.CheckNodeType(node_type_));
    Value arguments = Value::Map{
        {"node_type", node_type_}, {"offering", offering_}, {"never_joins", never_joins_}};
    if (capacity_) arguments.Set("capacity", capacity_);
    RETURN_IF_ERROR(sandbox_.Act("market", arguments).status());
    return 0;
  }

 private:
  SandboxArguments sandbox_;
  std::string node_type_;
  std::string offering_;
  std::optional<int64_t> capacity_;
  bool never_joins_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSandboxMarket() { return std::make_unique<SandboxMarket>(); }

}  // namespace autoscaler::cli
