#include <iostream>

#include "absl/strings/str_join.h"
#include "cli/commands/commands.h"
#include "cli/commands/sandbox/sandbox_arguments.h"
#include "model/status_macros.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::cli {
namespace {

class SandboxInspect final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return sandbox_.With({
        {"--json", &json_, "Print every machine, node and job as JSON"},
        {"--brief", &brief_, "With --json, print only the counts"},
    });
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const Value world,
                     sandbox_.Act("inspect", Value::Map{{"brief", brief_ || !json_}}));
    if (json_) {
      std::cout << ToPrettyJson(world) << '\n';
    } else {
      const std::string workers = Counts(world["workers_by_type"]);
      std::cout << "workers: " << (workers.empty() ? "none" : workers)
                << "; work: " << Counts(world["work"]) << '\n';
    }
    return 0;
  }

 private:
  static std::string Counts(const Value& counts) {
    return absl::StrJoin(counts.AsMap(), ", ", [](std::string* out, const auto& entry) {
      absl::StrAppend(out, entry.second.AsInt(), " ", Escaped(entry.first));
    });
  }

  SandboxArguments sandbox_;
  bool json_ = false;
  bool brief_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSandboxInspect() { return std::make_unique<SandboxInspect>(); }

}  // namespace autoscaler::cli
