#include <iostream>

#include "absl/strings/str_split.h"
#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/console.h"
#include "launcher/dump/dump.h"
#include "model/status_macros.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::cli {
namespace {

class ClusterDumpCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    launcher::DumpParts& parts = dump_.parts;
    return WithClusterFile(
        dump_.file,
        {{"-o,--output", &dump_.output, "The archive to write, or a folder for it"},
         {"--host", &hosts_, "Only these nodes: addresses or instance ids, with commas between"},
         {"--logs,!--no-logs", &parts.logs, "Collect Ray's logs (the default)"},
         {"--debug-state,!--no-debug-state", &parts.debug_state,
          "Collect debug_state.txt (the default)"},
         {"--pip,!--no-pip", &parts.pip, "List the Python packages (the default)"},
         {"--processes,!--no-processes", &parts.processes, "List Ray's processes (the default)"},
         {"--processes-verbose,!--no-processes-verbose", &parts.processes_verbose,
          "With their whole command lines (the default)"},
         {"-L,--local", &local_, "Accepted as in Ray; this machine is always included"},
         {"--json", &json_, "Print the archive's path and contents as JSON"}});
  }

  absl::StatusOr<int> Run() override {
    dump_.hosts = absl::StrSplit(hosts_, absl::ByAnyChar(", "), absl::SkipEmpty());
    ASSIGN_OR_RETURN(const launcher::DumpOutcome outcome, launcher::DumpCluster(dump_));
    const auto& [archive, collected, problems] = outcome;
    for (const std::string& problem : problems)
      launcher::PrintNote("warning: " + Printable(problem));
    if (json_) {
      std::cout << ToPrettyJson(
                       Value::Map{{"archive", archive},
                                  {"collected", Value::List(collected.begin(), collected.end())},
                                  {"problems", Value::List(problems.begin(), problems.end())}})
                << '\n';
    } else {
      std::cout << "Created archive: " << archive << '\n';
    }
    return 0;
  }

 private:
  launcher::DumpRequest dump_;
  std::string hosts_;
  bool local_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeClusterDump() { return std::make_unique<ClusterDumpCommand>(); }

}  // namespace autoscaler::cli
