#include "loop/command_runner.h"

#include <utility>

#include "autoscaler/provider_error.h"
#include "support/launch_hash.h"

namespace autoscaler::loop {

namespace {

// Shorter than Timing::provider_call and Timing::gcs_call, and counted from the command, so that a
// call that waited in a queue never starts after the reconciler has given up on it.
constexpr absl::Duration kProviderTimeout = absl::Seconds(150);
constexpr absl::Duration kDrainTimeout = absl::Seconds(10);

absl::Status ExpiredInQueue() {
  return ProviderError(ErrorKind::kTransient, "earlier calls to the provider have not returned");
}

absl::StatusOr<LaunchResult> LaunchWorkers(const ActiveConfig& active, LaunchRequest request,
                                           absl::Time deadline) {
  if (active.provider->Describe().needs_bootstrap) {
    const absl::StatusOr<std::string> hash =
        LaunchHash(request.node_type.node_config, active.config->resolved["auth"]);
    if (!hash.ok()) return ProviderError(ErrorKind::kInvalidConfig, hash.status().message());
    request.tags[tag::kLaunchConfig] = *hash;
  }
  return active.provider->Launch(request, deadline);
}

bool IsSuccess(const reconciler::LaunchFinished& answer) { return answer.result.ok(); }
bool IsSuccess(const reconciler::DrainFinished& answer) { return answer.reply.ok(); }
bool IsSuccess(const reconciler::PlanFinished& /*answer*/) { return true; }
bool IsSuccess(const auto& answer) { return answer.status.ok(); }

}  // namespace

// `work` takes the environment, and gives the input that answers the command.
template <typename Work>
void CommandRunner::Submit(Lane lane, Work work) {
  environment_.Submit(lane, [this, &environment = environment_, lane, work = std::move(work)] {
    const absl::Time start = environment.Now();
    auto answer = work(environment);
    return [this, lane, time = environment.Now() - start, answer = std::move(answer)]() mutable {
      observer_.OnCallEnded(lane, time, IsSuccess(answer));
      inputs_.emplace_back(std::move(answer));
    };
  });
}

void CommandRunner::Run(reconciler::Command command,
                        const std::shared_ptr<const ActiveConfig>& active,
                        const std::shared_ptr<Gcs>& gcs) {
  const absl::Time now = environment_.Now();
  const absl::Time deadline = now + kProviderTimeout;
  if (auto* save = std::get_if<reconciler::Save>(&command)) {
    Submit(Lane::kSave, [records = std::move(save->records)](Environment& environment) {
      return reconciler::SaveFinished{environment.Save(records)};
    });
  } else if (auto* launch = std::get_if<reconciler::Launch>(&command)) {
    Submit(Lane::kLaunch, [=, request = std::move(launch->request)](Environment& environment) {
      return reconciler::LaunchFinished{request.request_id,
                                        environment.Now() >= deadline
                                            ? ExpiredInQueue()
                                            : LaunchWorkers(*active, request, deadline)};
    });
  } else if (auto* setup = std::get_if<reconciler::SetUpNode>(&command)) {
    RunningSetup& running = running_setups_[setup->job] = {setup->worker.id};
    SetupJob job{active, std::move(setup->worker), std::move(setup->head),
                 running.stop.get_token()};
    Submit(Lane::kSetup, [job = std::move(job), number = setup->job](Environment& environment) {
      return reconciler::SetupFinished{job.worker.id, number,
                                       job.stop.stop_requested()
                                           ? absl::CancelledError("the setup was cancelled")
                                           : environment.SetUpWorker(job)};
    });
  } else if (auto* drain = std::get_if<reconciler::Drain>(&command)) {
    const bool is_cordoned = cordons_.MayBeCordoned(drain->request.node_id);
    Submit(Lane::kDrain, [=, order = std::move(*drain)](Environment& /*environment*/) {
      // A cordon keeps a raylet from being idle. It is lifted at the last moment, so that no work
      // slips in.
      if (is_cordoned) gcs->Uncordon(order.request.node_id, now + kDrainTimeout / 2).IgnoreError();
      return reconciler::DrainFinished{order.instance_id, order.request.node_id,
                                       gcs->Drain(order.request, now + kDrainTimeout)};
    });
  } else if (auto* restart = std::get_if<reconciler::RestartActor>(&command)) {
    Submit(Lane::kRestart, [=, order = std::move(*restart)](Environment& /*environment*/) {
      return reconciler::RestartFinished{
          order.actor_id, gcs->RestartActor(order.node_id, order.actor_id, now + kDrainTimeout)};
    });
  } else if (auto* plan = std::get_if<reconciler::PlanInBackground>(&command)) {
    Submit(Lane::kPlan,
           [order = std::move(*plan)](Environment& /*environment*/) { return RunPlan(order); });
  } else {
    Submit(Lane::kTerminate, [=, ids = std::get<reconciler::Terminate>(command).instance_ids](
                                 Environment& environment) {
      return reconciler::TerminateFinished{ids, environment.Now() >= deadline
                                                    ? ExpiredInQueue()
                                                    : active->provider->Terminate(ids, deadline)};
    });
  }
}

void CommandRunner::CancelAbandonedSetups(const reconciler::State& state) {
  std::erase_if(running_setups_, [&](const auto& entry) {
    const auto& [job, running] = entry;
    const auto found = state.nodes.find(running.instance_id);
    const bool is_awaited = found != state.nodes.end() && found->second.setup_job == job &&
                            found->second.IsSettingUp() &&
                            found->second.record.phase != Phase::kTerminating;
    if (!is_awaited) running.stop.request_stop();
    return !is_awaited;
  });
}

void CommandRunner::CancelAllSetups() {
  for (auto& [job, running] : running_setups_) running.stop.request_stop();
}

}  // namespace autoscaler::loop
