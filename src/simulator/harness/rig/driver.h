#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "reconciler/reconciler.h"
#include "simulator/harness/rig/peers.h"

namespace autoscaler::harness {

struct DriverOptions {
  ProviderInfo provider;
  // The longest that a call takes each way while nothing is wrong.
  absl::Duration latency = absl::Milliseconds(100);
  // Between two looks at the GCS; larger clusters are looked at less often.
  absl::Duration poll_interval = absl::Seconds(1);
};

// The daemon in virtual time: it feeds the shipped reconciler, and carries its commands to the
// world and the answers back, late or not at all where the stage's troubles say so.
class Driver {
 public:
  Driver(Stage& stage, Peers& peers, Observer& observer, DriverOptions options, Policy policy);

  // Resumes from the disk. Does nothing if it is running.
  void Start();
  // As `kill -9`: calls that have left still arrive, and nobody hears their answers.
  void Kill();
  // Has it killed, and `then` called, within moments of the next time that it acts.
  void KillMidAction(std::function<void()> then) { after_ambush_ = std::move(then); }
  void LoadPolicy(Policy policy);

  const Policy& policy() const { return policy_; }
  // Null while it is not running.
  const reconciler::Reconciler* reconciler() const { return reconciler_ ? &*reconciler_ : nullptr; }

 private:
  template <typename Result, typename Effect, typename Wrap>
  void Call(absl::Duration timeout, const Effect& effect, const Wrap& wrap);
  // Runs the action unless the daemon is killed before.
  void Later(absl::Duration delay, std::function<void()> action);
  absl::Duration Latency();

  void Poll();
  void Deliver(reconciler::Event event);
  void Step();
  void Run(reconciler::Save command);
  void Run(const reconciler::Launch& command);
  void Run(reconciler::SetUp command);
  void Run(const reconciler::Drain& command);
  void Run(const reconciler::Terminate& command);

  Stage& stage_;
  Peers& peers_;
  Observer& observer_;
  const DriverOptions options_;
  const reconciler::Timing timing_;
  Policy policy_;

  std::optional<reconciler::Reconciler> reconciler_;
  // Counts kills.
  int64_t life_ = 0;
  std::vector<reconciler::Event> inbox_;
  bool awaits_snapshot_ = false;
  absl::Time polled_at_;
  absl::Time listed_at_;
  std::function<void()> after_ambush_;
};

}  // namespace autoscaler::harness
