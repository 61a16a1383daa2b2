#include "daemon/upkeep.h"

namespace autoscaler::daemon {

void Upkeep::Poll(const reconciler::State& state,
                  const std::shared_ptr<const Deployment>& deployment, absl::Time now) {
  const reconciler::Machine* head = state.Head();
  if (absl::AbsDuration(now - polled_at_) < absl::Seconds(3) || !options_.update_worker ||
      !state.settings.provider.needs_bootstrap || state.settings.observe_only ||
      !state.rival.empty() || head == nullptr) {
    return;
  }
  polled_at_ = now;
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, machine] : state.machines) {
    if (machine.record.phase != Phase::kRunning || !machine.instance.IsWorker() ||
        machine.live.empty() || machine.IsSettingUp() || !under_way_.insert(id).second) {
      continue;
    }
    executor_.Submit([this, deployment, worker = machine.instance, head = head->instance,
                      job = machine.set_up_job] {
      const absl::Status updated = options_.update_worker(
          {deployment->config, *deployment->provider, worker, head, stop_.get_token()});
      if (!updated.ok()) report_(reconciler::SetupFinished{worker.id, job, updated});
      const std::scoped_lock done(mutex_);
      under_way_.erase(worker.id);
    });
  }
}

bool Upkeep::Stop(absl::Time deadline) {
  stop_.request_stop();
  return executor_.Stop(deadline);
}

}  // namespace autoscaler::daemon
