#include <unistd.h>

#include <iostream>

#include "absl/time/clock.h"
#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/daemon_status.h"
#include "model/status_macros.h"
#include "status/status_json.h"
#include "status/status_text.h"
#include "support/clock.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

class StatusCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(cluster_,
                           {
                               {"--json", &json_, "Print JSON; with --watch, one line each time"},
                               {"--watch", &watch_, "Show it again every two seconds"},
                           });
  }

  absl::StatusOr<int> Run() override {
    std::vector<std::string> flags;
    if (json_) flags.emplace_back("--json");
    if (watch_) flags.emplace_back("--watch");
    return launcher::RunBesideDaemon(cluster_, "status", flags,
                                     std::bind_front(&StatusCommand::Show, this));
  }

 private:
  absl::StatusOr<int> Show(const config::ClusterConfig& config) const {
    while (true) {
      ASSIGN_OR_RETURN(const status::Status status, launcher::ReadDaemonStatus(config));
      std::cout << Render(status) << std::flush;
      if (!watch_ || !std::cout) return 0;
      absl::SleepFor(absl::Seconds(2));
    }
  }

  std::string Render(const status::Status& status) const {
    constexpr char kClearScreen[] = "\x1b[H\x1b[2J";
    if (json_) return (watch_ ? ToJson(ToValue(status)) : ToPrettyJson(ToValue(status))) + "\n";
    const std::string text = status::StatusText(status, SteadyNow());
    if (!watch_) return text;
    return isatty(STDOUT_FILENO) != 0 ? kClearScreen + text : text + "\n";
  }

  launcher::ClusterFile cluster_;
  bool json_ = false;
  bool watch_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeStatus() { return std::make_unique<StatusCommand>(); }

}  // namespace autoscaler::cli
