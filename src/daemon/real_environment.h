#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "daemon/control_desk.h"
#include "daemon/daemon.h"
#include "daemon/executor.h"
#include "daemon/ray/gcs_link.h"
#include "loop/loop.h"
#include "node_setup/worker_updater.h"
#include "support/clock.h"
#include "support/cluster_paths.h"

namespace autoscaler::daemon {

// The loop's environment in a real daemon: the system's clock, threads, files, SSH and gRPC.
class RealEnvironment final : public loop::Environment {
 public:
  // Answers are posted to `inbox`. `make_report` is for the GcsLink.
  RealEnvironment(const Options& options, ClusterPaths paths, Inbox& inbox,
                  GcsLink::MakeReport make_report);

  absl::Time Now() const override { return SteadyNow(); }
  absl::Duration WallClockOffset() const override { return ClockSteps(); }
  Controls CurrentControls() const override { return controls_.Current(); }
  void Submit(loop::Lane lane, Call call) override;
  absl::StatusOr<std::shared_ptr<loop::Gcs>> Connect(const Instance* head,
                                                     const config::ClusterConfig& config) override;
  absl::StatusOr<loop::ConfigPtr> LoadConfig() override;
  absl::StatusOr<std::shared_ptr<Provider>> MakeProvider(
      const config::ClusterConfig& config) override;
  void KeepConfig(const config::ClusterConfig& config) override;
  bool TakeEditConfirmation(const config::ClusterConfig& config) override;
  absl::StatusOr<OperatorRequest> LoadRequest() override;
  absl::Status Save(const Records& records) override;
  absl::Status SetUpWorker(const loop::SetupJob& job) override;
  absl::Status UpdateWorker(const loop::SetupJob& job) override;

  // Writes again, in the background, what is missing from the state folder. Has the loop do so for
  // the state file, also if a step of the system's clock has made its times wrong. `latest` may be
  // null.
  void MendFiles(loop::Loop& loop, std::shared_ptr<const status::Status> latest);

  ControlDesk& controls() { return controls_; }

  // Empty until Connect has succeeded.
  std::string GcsAddress() const { return gcs_ ? gcs_->address() : ""; }

  // False if a call is still running at the deadline. This object must then not be destroyed.
  bool Stop(absl::Time deadline);

 private:
  node_setup::WorkerJob ToWorkerJob(const loop::SetupJob& job) const;
  // See WorkerJob::auth_token.
  std::optional<std::string> TokenForWorkers();

  const Options& options_;
  const ClusterPaths paths_;
  Inbox& inbox_;
  const GcsLink::MakeReport make_report_;
  ControlDesk controls_{paths_.Controls()};
  // Only the loop's thread writes gcs_, and so reads it without the lock.
  std::mutex gcs_mutex_;
  std::shared_ptr<GcsLink> gcs_;
  node_setup::WorkerUpdater workers_;
  // As of the last LoadRequest.
  std::optional<absl::Time> request_expires_at_;
  absl::Duration clock_steps_at_request_;
  // What was last written, for MendFiles.
  std::mutex files_mutex_;
  std::optional<config::ClusterConfig> kept_config_;
  std::optional<absl::Duration> clock_steps_at_save_;
  std::atomic<bool> is_mending_ = false;
  // Last, so that their threads end before what they use.
  std::map<loop::Lane, Executor> executors_;
};

}  // namespace autoscaler::daemon
