#include "launcher/down.h"

#include <algorithm>
#include <iostream>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "model/status_macros.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

class DownCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithRayFlags(WithClusterFile(
        down_.file,
        {
            {"-y,--yes", &down_.yes, "Do not ask"},
            {"--workers-only", &down_.workers_only, "Keep the head and the daemon"},
            {"--keep-min-workers", &down_.keep_min_workers,
             "Keep as many workers as min_workers asks for"},
            {"--json", &json_, "Print what was removed, kept and is still billed as JSON"},
        }));
  }

  absl::StatusOr<int> Run() override {
    launcher::EnterWorkingDir(down_.file);
    RETURN_IF_ERROR(launcher::Down(down_, std::bind_front(&DownCommand::Report, this)));
    return 0;
  }

 private:
  static Value CostOf(const launcher::DownOutcome& outcome) {
    if (!outcome.cost) return {};
    return Value::Map{{"total", outcome.cost->whole.Total().KnownDollars()},
                      {"since_up", outcome.cost->last_run.KnownDollars()}};
  }

  void Report(const launcher::Cluster& cluster, const launcher::DownOutcome& outcome) const {
    const std::vector<Instance>& removed = outcome.removed;
    const std::set<std::string>& kept = outcome.kept;
    const bool stopped = cluster.provider->Describe().stops_instances;
    if (json_) {
      Value::List machines;
      for (const Instance& instance : removed) machines.push_back(cluster.Describe(instance));
      Value::List billed;
      for (const auto& [kind, id, reason] : outcome.billed) {
        billed.emplace_back(Value::Map{{"kind", kind}, {"id", id}, {"reason", reason}});
      }
      std::cout << ToPrettyJson(Value::Map{{"cluster_name", cluster.config.cluster_name},
                                           {"action", stopped ? "stopped" : "terminated"},
                                           {"removed", machines},
                                           {"kept", Value::List(kept.begin(), kept.end())},
                                           {"cost", CostOf(outcome)},
                                           {"billed", billed},
                                           {"billed_is_complete", outcome.billed_is_complete}})
                << '\n';
      return;
    }
    if (removed.empty()) {
      std::cout << "Cluster " << cluster.config.cluster_name
                << (outcome.has_failed ? ": nothing was removed.\n" : " has nothing to remove.\n");
    } else if (cluster.config.provider().owns_hosts) {
      std::cout << "Released " << launcher::CountMachines(removed) << "; the hosts stay on.\n";
    } else {
      std::cout << (stopped ? "Stopped " : "Terminated ") << launcher::CountMachines(removed)
                << ".\n";
    }
    if (!kept.empty()) std::cout << "Workers still running: " << kept.size() << ".\n";
    const std::string cost = outcome.cost ? status::CostSentence(*outcome.cost) : "";
    if (!cost.empty()) std::cout << Paragraph("", cost);
    if (!outcome.billed.empty()) {
      std::cout << "Still billed:\n";
    } else if (outcome.billed_is_complete) {
      std::cout << "Nothing is billed any more.\n";
    }
    for (const auto& [kind, id, reason] : outcome.billed) {
      std::cout << "  " << kind << ' ' << id << ": " << reason << '\n';
    }
  }

  launcher::DownRequest down_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeDown() { return std::make_unique<DownCommand>(); }

}  // namespace autoscaler::cli
