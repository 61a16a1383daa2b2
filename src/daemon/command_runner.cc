#include "daemon/command_runner.h"

#include "absl/time/clock.h"
#include "store/state_file.h"
#include "support/launch_hash.h"

namespace autoscaler::daemon {
namespace {

// Below the reconciler's own limits, and counted from the command, so that a call which waited in
// a queue never starts after the reconciler has given up on it.
constexpr absl::Duration kProviderTimeout = absl::Seconds(150);
constexpr absl::Duration kDrainTimeout = absl::Seconds(10);

absl::Status ExpiredInQueue() {
  return ProviderError(ErrorKind::kTransient, "earlier calls to the provider have not returned");
}

absl::StatusOr<LaunchResult> LaunchWorkers(const Deployment& deployment, LaunchRequest request,
                                           absl::Time deadline) {
  if (absl::Now() >= deadline) return ExpiredInQueue();
  if (deployment.provider->Describe().needs_bootstrap) {
    const absl::StatusOr<std::string> hash =
        LaunchHash(request.node_type.node_config, deployment.config.resolved["auth"]);
    if (!hash.ok()) return ProviderError(ErrorKind::kInvalidConfig, hash.status().message());
    request.tags[tag::kLaunchConfig] = *hash;
  }
  return deployment.provider->Launch(request, deadline);
}

}  // namespace

void CommandRunner::Run(reconciler::Command command, const Targets& targets) {
  std::visit([&](auto& chosen) { Start(std::move(chosen), targets); }, command);
}

void CommandRunner::Start(reconciler::Save command, const Targets& /*targets*/) {
  saves_.Submit([this, records = std::move(command.records)] {
    answer_(reconciler::SaveFinished{state_file_ ? store::SaveRecords(*state_file_, records)
                                                 : absl::OkStatus()});
  });
}

void CommandRunner::Start(reconciler::Launch command, const Targets& targets) {
  launches_.Submit([this, targets, request = std::move(command.request),
                    deadline = absl::Now() + kProviderTimeout] {
    const absl::Time start = absl::Now();
    absl::StatusOr<LaunchResult> result = LaunchWorkers(*targets.deployment, request, deadline);
    metrics_.ObserveLaunchCall(absl::Now() - start, result.ok());
    answer_(reconciler::LaunchFinished{request.request_id, std::move(result)});
  });
}

void CommandRunner::Start(reconciler::SetUp command, const Targets& targets) {
  RunningSetUp& running = running_set_ups_[command.job];
  running.instance_id = command.worker.id;
  setups_.Submit([this, deployment = targets.deployment, command = std::move(command),
                  stop = running.stop.get_token()] {
    if (stop.stop_requested()) return;
    const absl::Time start = absl::Now();
    absl::Status status = options_.set_up_worker(
        {deployment->config, *deployment->provider, command.worker, command.head, stop});
    metrics_.ObserveSetup(absl::Now() - start, status.ok());
    answer_(reconciler::SetupFinished{command.worker.id, command.job, std::move(status)});
  });
}

void CommandRunner::Start(reconciler::Drain command, const Targets& targets) {
  drains_.Submit([this, gcs = targets.gcs, command = std::move(command),
                  deadline = absl::Now() + kDrainTimeout] {
    absl::StatusOr<DrainReply> reply = gcs->client().Drain(command.request, deadline);
    if (!reply.ok()) metrics_.CountDrainError();
    answer_(
        reconciler::DrainFinished{command.instance_id, command.request.node_id, std::move(reply)});
  });
}

void CommandRunner::Start(reconciler::Terminate command, const Targets& targets) {
  terminations_.Submit([this, provider = targets.deployment->provider,
                        ids = std::move(command.instance_ids),
                        deadline = absl::Now() + kProviderTimeout] {
    answer_(reconciler::TerminateFinished{
        ids, absl::Now() >= deadline ? ExpiredInQueue() : provider->Terminate(ids, deadline)});
  });
}

void CommandRunner::CancelAbandonedSetUps(const reconciler::State& state) {
  std::erase_if(running_set_ups_, [&](const auto& entry) {
    const auto& [job, running] = entry;
    const auto found = state.machines.find(running.instance_id);
    const bool is_awaited = found != state.machines.end() && found->second.set_up_job == job &&
                            found->second.IsSettingUp() &&
                            found->second.record.phase != Phase::kTerminating;
    if (!is_awaited) running.stop.request_stop();
    return !is_awaited;
  });
}

bool CommandRunner::Stop(absl::Time deadline) {
  for (auto& [job, running] : running_set_ups_) running.stop.request_stop();
  bool stopped = true;
  for (Executor* executor : {&launches_, &terminations_, &drains_, &setups_, &saves_}) {
    stopped = executor->Stop(deadline) && stopped;
  }
  return stopped;
}

}  // namespace autoscaler::daemon
