#include <iostream>

#include "absl/time/clock.h"
#include "cli/commands/commands.h"
#include "cli/commands/sandbox/sandbox_arguments.h"
#include "model/status_macros.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

class SandboxSubmit final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return sandbox_.With({
        {"--tasks", &tasks_, "Submit this many tasks"},
        {"--actors", &actors_, "Submit this many actors"},
        {"--groups", &groups_, "Submit this many placement groups"},
        {"--resources", &resources_, R"(Of each task or actor, as JSON (default: {"CPU": 1}))"},
        {"--bundles", &bundles_, R"(Of each group, as JSON: [{"CPU": 1}, {"GPU": 1}])"},
        {"--strategy", &strategy_,
         "SPREAD or, for groups, also PACK (default), STRICT_PACK or STRICT_SPREAD"},
        {"--restartable", &restartable_, "The actors may be restarted on other nodes"},
        {"--label-selector", &label_selector_, R"-(As JSON: {"zone": "in(a,b)"})-"},
        {"--seconds", &seconds_, "How long each runs; actors and groups may run until cancelled"},
        {"--wait", &wait_, "Wait until all have finished or, without --seconds, are running"},
        {"--json", &json_, "Print the job's number as JSON"},
    });
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const Value work, DescribeWork());
    ASSIGN_OR_RETURN(const Value job, sandbox_.Act("submit", work));
    std::cout << (json_ ? ToJson(job) : absl::StrCat("Submitted job ", job["job"].AsInt())) << '\n'
              << std::flush;
    if (wait_) RETURN_IF_ERROR(Wait(job));
    return 0;
  }

 private:
  absl::StatusOr<Value> DescribeWork() const {
    Value work;
    if (tasks_) work.Set("tasks", tasks_);
    if (actors_) work.Set("actors", actors_);
    if (groups_) work.Set("groups", groups_);
    if (strategy_) work.Set("strategy", strategy_);
    if (restartable_) work.Set("restartable", true);
    if (seconds_) work.Set("seconds", seconds_);
    RETURN_IF_ERROR(SetFromJson(work, "resources", resources_));
    RETURN_IF_ERROR(SetFromJson(work, "bundles", bundles_));
    RETURN_IF_ERROR(SetFromJson(work, "label_selector", label_selector_));
    return work;
  }

  absl::Status Wait(const Value& job) {
    const int64_t total = tasks_.value_or(0) + actors_.value_or(0) + groups_.value_or(0);
    for (std::string shown;; absl::SleepFor(absl::Milliseconds(250))) {
      ASSIGN_OR_RETURN(const Value progress, sandbox_.Act("progress", job));
      const int64_t waiting = progress["waiting"].AsInt();
      const int64_t running = progress["running"].AsInt();
      const int64_t finished = progress["finished"].AsInt();
      const std::string line =
          absl::StrCat(waiting, " waiting, ", running, " running, ", finished, " finished\n");
      if (std::exchange(shown, line) != line) std::cerr << line;
      if (waiting + running + finished < total) {
        return absl::CancelledError("the job was cancelled");
      }
      if ((seconds_ ? finished : running) == total) return absl::OkStatus();
    }
  }

  SandboxArguments sandbox_;
  std::optional<int64_t> tasks_;
  std::optional<int64_t> actors_;
  std::optional<int64_t> groups_;
  std::optional<std::string> resources_;
  std::optional<std::string> bundles_;
  std::optional<std::string> strategy_;
  std::optional<std::string> label_selector_;
  std::optional<double> seconds_;
  bool restartable_ = false;
  bool wait_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSandboxSubmit() { return std::make_unique<SandboxSubmit>(); }

}  // namespace autoscaler::cli
