#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "daemon/config_source.h"
#include "daemon/executor.h"
#include "daemon/ray/gcs_link.h"
#include "daemon/web/metrics.h"
#include "reconciler/commands.h"
#include "reconciler/events.h"
#include "reconciler/state.h"

namespace autoscaler::daemon {

// Carries out the reconciler's commands. Each kind has its own threads, so that hung launches hold
// up no termination. Its methods are for the loop's thread.
class CommandRunner {
 public:
  // What the commands of one step run against.
  struct Targets {
    std::shared_ptr<const Deployment> deployment;
    std::shared_ptr<GcsLink> gcs;
  };

  // `answer` is called from any thread. Without a `state_file`, saves succeed and write nothing.
  CommandRunner(const Options& options, std::optional<std::filesystem::path> state_file,
                Metrics& metrics, std::function<void(reconciler::Event)> answer)
      : options_(options),
        state_file_(std::move(state_file)),
        metrics_(metrics),
        answer_(std::move(answer)) {}

  void Run(reconciler::Command command, const Targets& targets);
  // Ends the set-ups that the reconciler no longer waits for.
  void CancelAbandonedSetUps(const reconciler::State& state);
  // False if some call is still running at the deadline.
  bool Stop(absl::Time deadline);

 private:
  struct RunningSetUp {
    std::string instance_id;
    std::stop_source stop;
  };

  void Start(reconciler::Save command, const Targets& targets);
  void Start(reconciler::Launch command, const Targets& targets);
  void Start(reconciler::SetUp command, const Targets& targets);
  void Start(reconciler::Drain command, const Targets& targets);
  void Start(reconciler::Terminate command, const Targets& targets);

  const Options& options_;
  const std::optional<std::filesystem::path> state_file_;
  Metrics& metrics_;
  const std::function<void(reconciler::Event)> answer_;
  // By job number.
  std::map<uint64_t, RunningSetUp> running_set_ups_;
  Executor saves_{1};
  Executor launches_{16};
  // The reconciler makes setups take turns, so none may wait here.
  Executor setups_{std::numeric_limits<size_t>::max()};
  Executor drains_{8};
  Executor terminations_{4};
};

}  // namespace autoscaler::daemon
