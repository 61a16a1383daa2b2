#include "loop/node_updater.h"

namespace autoscaler::loop {

void NodeUpdater::Poll(const reconciler::State& state,
                       const std::shared_ptr<const ActiveConfig>& active, absl::Time now) {
  if (now - polled_at_ < absl::Seconds(3) || !state.settings.provider.needs_bootstrap ||
      state.settings.observe_only || !state.other_autoscaler.empty()) {
    return;
  }
  const reconciler::Node* head = state.Head();
  if (head == nullptr) return;
  polled_at_ = now;
  for (const auto& [id, node] : state.nodes) {
    if (node.record.phase != Phase::kRunning || !node.instance.IsWorker() || node.live.empty() ||
        node.IsSettingUp() || !under_way_.insert(id).second) {
      continue;
    }
    SetupJob job{active, node.instance, head->instance, stop_.get_token()};
    environment_.Submit(Lane::kUpdate, [this, &environment = environment_, job = std::move(job),
                                        number = node.setup_job] {
      return [this, answer = reconciler::SetupFinished{job.worker.id, number,
                                                       environment.UpdateWorker(job)}] {
        under_way_.erase(answer.instance_id);
        if (!answer.status.ok()) inputs_.emplace_back(answer);
      };
    });
  }
}

}  // namespace autoscaler::loop
