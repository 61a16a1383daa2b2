#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/daemon_status.h"
#include "launcher/supervision.h"
#include "model/status_macros.h"
#include "support/cluster_paths.h"
#include "support/subprocess.h"

namespace autoscaler::cli {
namespace {

class MonitorCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithRayFlags(WithClusterFile(
        arguments_, {
                        {"--lines", &lines_, "How many earlier lines to show (default: 100)"},
                        {"--no-follow", &no_follow_, "End after those lines"},
                        {"--json", &json_, "Show the events, as JSON lines"},
                    }));
  }

  absl::StatusOr<int> Run() override {
    if (lines_ < 0) return absl::InvalidArgumentError("--lines must be 0 or more");
    std::vector<std::string> flags = {absl::StrCat("--lines=", lines_)};
    if (no_follow_) flags.emplace_back("--no-follow");
    if (json_) flags.emplace_back("--json");
    return launcher::RunBesideDaemon(arguments_, "monitor", flags,
                                     std::bind_front(&MonitorCommand::Tail, this));
  }

 private:
  absl::StatusOr<int> Tail(const config::ClusterConfig& config) const {
    ProcessSpec tail = {.argv = {"tail", "-q", "-n", absl::StrCat(lines_)},
                        .inherit_terminal = true};
    if (!no_follow_) tail.argv.emplace_back("-F");
    const size_t without_logs = tail.argv.size();
    const ClusterPaths paths = config.Paths();
    for (const auto& log :
         json_ ? std::vector{paths.Events()}
               : std::vector{launcher::Supervision(paths).Log(), paths.DaemonLog()}) {
      if (access(log.c_str(), F_OK) == 0) tail.argv.push_back(log);
    }
    if (tail.argv.size() == without_logs) return launcher::NoDaemonError(config.cluster_name);
    ASSIGN_OR_RETURN(const ProcessResult result, RunProcess(tail, absl::InfiniteFuture()));
    return result.exit_code;
  }

  launcher::ClusterFile arguments_;
  int64_t lines_ = 100;
  bool no_follow_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeMonitor() { return std::make_unique<MonitorCommand>(); }

}  // namespace autoscaler::cli
