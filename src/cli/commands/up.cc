#include "launcher/up.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "gcs/address.h"
#include "launcher/jobs_address.h"
#include "model/status_macros.h"
#include "status/offering_list.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::cli {
namespace {

class UpCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithRayFlags(WithFileAndLimits(
        up_.file,
        {{"-y,--yes", &up_.yes, "Do not ask"},
         {"--dry-run", &up_.dry_run, "Show what would be done, and change nothing"},
         {"--json", &json_, "Print the steps and the head as JSON"},
         {"--no-restart", &up_.head.no_restart, "Leave a running Ray and daemon as they are"},
         {"--restart-only", &up_.head.restart_only, "Restart, and skip the setup commands"},
         {"--use-login-shells,!--use-normal-shells", &up_.head.login_shells,
          "Run commands in interactive login shells (the default)"},
         {"--redirect-command-output", &up_.head.redirect_command_output,
          "Send the output of commands to the log only"},
         {"--disable-usage-stats", &up_.head.disable_usage_stats, "Turn off Ray's usage stats"}}));
  }

  absl::StatusOr<int> Run() override {
    up_.show_steps = !up_.dry_run || !json_;
    ASSIGN_OR_RETURN(const launcher::UpOutcome outcome, launcher::Up(up_));
    return Report(outcome);
  }

 private:
  int Report(const launcher::UpOutcome& outcome) const {
    const auto& [cluster, steps, head, policy] = outcome;
    const std::string gcs_address = head ? gcs::AddressOf(*head, cluster.config.resolved) : "";
    const auto jobs = head ? launcher::FindJobsAddress(cluster, *head) : std::nullopt;
    if (json_) {
      Value report = Value::Map{{"cluster_name", cluster.config.cluster_name},
                                {"dry_run", up_.dry_run},
                                {"steps", Value::List(steps.begin(), steps.end())},
                                {"head", head ? cluster.Describe(*head) : Value()},
                                {"gcs_address", gcs_address.empty() ? Value() : Value(gcs_address)},
                                {"jobs_address", jobs ? Value(jobs->url) : Value()}};
      if (up_.dry_run) {
        report.Set("offerings", status::OfferingListValue(policy.node_types, {}, SteadyNow()));
      }
      std::cout << ToPrettyJson(report) << '\n';
    } else if (!up_.dry_run) {
      std::cout << "Cluster " << cluster.config.cluster_name << " is up; its GCS is at "
                << gcs_address << ".\n";
      if (jobs) std::cout << "Ray Jobs and Ray's dashboard are at " << Printable(jobs->url);
      if (jobs && !jobs->tunnel.empty()) std::cout << " while this runs:\n  " << jobs->tunnel;
      if (jobs) std::cout << '\n';
    }
    return 0;
  }

  launcher::UpRequest up_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeUp() { return std::make_unique<UpCommand>(); }

}  // namespace autoscaler::cli
