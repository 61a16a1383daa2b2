#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "loop/loop.h"
#include "simulator/harness/rig/peers.h"

namespace autoscaler::harness {

struct DriverOptions {
  ProviderInfo provider;
  // The longest that a call takes each way while nothing is wrong.
  absl::Duration latency = absl::Milliseconds(100);
  // How often the loop is woken to poll; less often on a large cluster, and while nothing happens.
  absl::Duration poll_interval = absl::Seconds(1);
  // If set, every plan is made in the background, and takes up to this long.
  std::optional<absl::Duration> plan_time;
  // What the system's clock shows when virtual time begins. Schedules go by it.
  absl::Time starts_at = absl::UnixEpoch();
};

// The daemon's process in virtual time. It runs the shipped loop, and carries the loop's calls to
// the peers and the answers back, late or not at all where the stage's troubles say so.
class Driver final : private loop::Environment {
 public:
  Driver(Stage& stage, Peers& peers, Observer& observer, DriverOptions options, Policy policy);

  // Resumes from the disk. Does nothing if it is running.
  void Start();
  // As `kill -9`: calls already sent still take effect, but their answers are dropped.
  void Kill();
  // Kills the daemon shortly after its next step that saves while scaling, and then calls `then`.
  void KillMidAction(std::function<void()> then) { after_kill_ = std::move(then); }
  // Nothing of the daemon runs for this long, while its clock and the world go on.
  void Suspend(absl::Duration duration);
  // Changes the cluster file, which the loop reads within seconds.
  void EditConfig(Policy policy);

  // Null while it is not running.
  const reconciler::Reconciler* reconciler() const {
    return loop_ ? &loop_->reconciler() : nullptr;
  }

 private:
  absl::Time Now() const override { return stage_.now(); }
  absl::Duration WallClockOffset() const override { return options_.starts_at - absl::UnixEpoch(); }
  void Submit(loop::Lane lane, Call call) override;
  absl::StatusOr<std::shared_ptr<loop::Gcs>> Connect(const Instance* head,
                                                     const config::ClusterConfig& config) override;
  reconciler::ListingTaken List(Provider& /*provider*/, uint64_t settled,
                                absl::Time /*deadline*/) override {
    return peers_->ListUnlessSettled(settled);
  }
  absl::StatusOr<loop::ConfigPtr> LoadConfig() override { return config_; }
  absl::StatusOr<std::shared_ptr<Provider>> MakeProvider(
      const config::ClusterConfig& /*config*/) override {
    return peers_;
  }
  absl::Status Save(const Records& records) override { return peers_->Save(records); }
  absl::Status SetUpWorker(const loop::SetupJob& job) override {
    return peers_->SetUpWorker(job.worker.id);
  }
  absl::Status UpdateWorker(const loop::SetupJob& /*job*/) override {
    return peers_->UpdateWorker();
  }

  // Runs the action unless the daemon is killed before.
  void Later(absl::Duration delay, std::function<void()> action);
  absl::Duration Latency();
  void SendOverNetwork(Call call, absl::Duration timeout);
  void Deliver(absl::Duration delay, Answer answer);
  void StepSoon();
  void Wake();

  Stage& stage_;
  // Non-owning: the loop's interfaces take a shared_ptr.
  const std::shared_ptr<Peers> peers_;
  Observer& observer_;
  const DriverOptions options_;
  loop::ConfigPtr config_;

  std::optional<loop::Loop> loop_;
  // Counts kills. An action scheduled under an earlier value is dropped.
  int64_t life_ = 0;
  bool is_step_due_ = false;
  absl::Time polled_at_;
  // Whether the last step saved the records, which every step that acts does.
  bool has_saved_ = false;
  std::function<void()> after_kill_;
};

}  // namespace autoscaler::harness
