// `pause` and `resume`.

#include <iostream>

#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "cli/typed_duration.h"
#include "daemon/control_desk.h"
#include "launcher/console.h"
#include "launcher/daemon_status.h"
#include "model/status_macros.h"
#include "status/status_json.h"
#include "status/summary.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/process_lock.h"
#include "support/terminal_text.h"

namespace autoscaler::cli {
namespace {

// With no `pause`, resumes.
absl::StatusOr<int> SetPause(const config::ClusterConfig& config, const std::optional<Pause>& pause,
                             bool as_json) {
  const ClusterPaths paths = config.Paths();
  // A pause that waited for a cluster that does not run would surprise whoever starts it.
  std::error_code ignored;
  if (!ProcessLock::Holder(paths.DaemonLock()) &&
      !std::filesystem::exists(paths.Status(), ignored)) {
    return launcher::NoDaemonError(config.cluster_name);
  }
  ASSIGN_OR_RETURN(const std::string warning,
                   daemon::SendControls(paths, {.added = {.pause = pause}, .resumes = !pause}));
  const absl::Time sent_at = SteadyNow();
  launcher::AwaitDaemonStatus(paths, [&](const status::Status& status) {
    if (status.updated_at <= sent_at) return false;
    if (!status.pause) return !pause || !pause->IsInForce(status.updated_at);
    return pause && status.pause->removals_only == pause->removals_only;
  });
  if (!warning.empty()) launcher::PrintNote("warning: " + warning);
  if (as_json) {
    std::cout << ToPrettyJson(Value::Map{{"pause", pause ? status::ToValue(*pause) : Value()}})
              << '\n';
  } else {
    std::cout << Paragraph("", pause ? status::PauseSentence(*pause, sent_at) : "Scaling goes on.");
  }
  return 0;
}

class PauseCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(
        cluster_, {
                      {"--for", &hold_for_, "Resume after this long, such as 30m"},
                      {"--removals", &removals_only_, "Stop only removals, and go on launching"},
                      {"--json", &json_, "Print the pause as JSON"},
                  });
  }

  absl::StatusOr<int> Run() override {
    Pause pause{.removals_only = removals_only_};
    std::vector<std::string> flags;
    if (hold_for_) {
      ASSIGN_OR_RETURN(const absl::Duration duration, ReadDurationFlag("--for", *hold_for_));
      pause.until = SteadyNow() + duration;
      flags.push_back("--for=" + *hold_for_);
    }
    if (removals_only_) flags.emplace_back("--removals");
    if (json_) flags.emplace_back("--json");
    return launcher::RunBesideDaemon(cluster_, "pause", flags, [&](const auto& config) {
      return SetPause(config, pause, json_);
    });
  }

 private:
  launcher::ClusterFile cluster_;
  std::optional<std::string> hold_for_;
  bool removals_only_ = false;
  bool json_ = false;
};

class ResumeCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(cluster_, {{"--json", &json_, "Print JSON"}});
  }

  absl::StatusOr<int> Run() override {
    std::vector<std::string> flags;
    if (json_) flags.emplace_back("--json");
    return launcher::RunBesideDaemon(cluster_, "resume", flags, [&](const auto& config) {
      return SetPause(config, std::nullopt, json_);
    });
  }

 private:
  launcher::ClusterFile cluster_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakePause() { return std::make_unique<PauseCommand>(); }
std::unique_ptr<Command> MakeResume() { return std::make_unique<ResumeCommand>(); }

}  // namespace autoscaler::cli
