#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/faults/consolidation_auditor.h"
#include "tests/faults/scenario.h"

namespace autoscaler::faults {

// Whether the machine is a worker of the simulated cluster, whoever launched it.
bool IsOurWorker(const Instance& instance);

// Checks every action of the daemon against the simulated world. It never reads the reconciler's
// state: it knows only what is true, and what the daemon has been told.
class Auditor final : public harness::Observer {
 public:
  Auditor(const harness::Stage& stage, const Scenario& scenario, bool keeps_trace);

  // The rig reports to its auditor, so it can only be named afterwards.
  void Watch(const harness::Rig& rig) { rig_ = &rig; }
  void PolicyChanged(const Edit& edit);
  void WorkArrived(const world::Work& work);
  void Fail(absl::string_view rule, absl::string_view detail);
  void Trace(absl::string_view line);
  ConsolidationAuditor& consolidation() { return consolidation_; }

  // The first rule that was broken, as "RULE: DETAIL". Empty if none was.
  const std::string& violation() const { return violation_; }
  const std::string& trace() const { return trace_; }
  // When the daemon last launched, drained or terminated.
  absl::Time last_action_at() const { return last_action_at_; }

  void OnStarted(const std::optional<Records>& records) override;
  void OnInput(const reconciler::Input& event) override;
  void OnCommand(const reconciler::Command& command) override;
  void OnEvent(const Event& event) override;
  void OnSaved(const Records& records) override;
  void OnLaunched(const LaunchRequest& request, int64_t count, absl::Time commanded_at) override;

 private:
  struct Era {
    Policy policy;
    bool tightens = false;
    absl::Time since = absl::InfinitePast();
    absl::Time until = absl::InfiniteFuture();
  };

  void Check(const reconciler::Save& /*save*/) {}
  void Check(const reconciler::Launch& launch);
  void Check(const reconciler::SetUpNode& setup);
  void Check(const reconciler::Drain& drain);
  void Check(const reconciler::RestartActor& restart);
  void Check(const reconciler::Terminate& terminate);
  void Check(const reconciler::PlanInBackground& /*plan*/) {}
  // Null if it is gone already.
  const world::Vm* CheckRemoval(const std::string& instance_id);
  void CheckPurchase(const LaunchRequest& request, absl::Time commanded_at);
  // From the first edit that left workers no place until now, or until the last such one ended.
  absl::Duration TimeTightened() const;
  void CheckPaceOfDrains(const std::string& instance_id);
  bool IsStillDraining(const std::string& instance_id) const;
  // Whether the clock was set forward while no daemon ran, after the node began to leave.
  bool HasLostItsGrace(const std::string& instance_id) const;
  void CheckRayletMayEnd(const std::string& instance_id, const std::string& node_id);
  bool IsWithinLimits(const Policy& policy, const LaunchRequest& request) const;

  const harness::Stage& stage_;
  const Scenario& scenario_;
  const bool keeps_trace_;
  const harness::Rig* rig_ = nullptr;
  ConsolidationAuditor consolidation_{
      stage_, scenario_,
      [this](absl::string_view rule, absl::string_view detail) { Fail(rule, detail); }};
  std::vector<Era> eras_;
  // When the newest good views that the daemon has were asked for.
  absl::Time snapshot_at_ = absl::InfinitePast();
  absl::Time listing_at_ = absl::InfinitePast();
  std::map<std::string, LaunchRecord> saved_launches_;
  std::set<std::string> fulfilled_requests_;
  std::set<std::string> was_drained_;
  // When the daemon first said that each machine is to go.
  std::map<std::string, absl::Time> leaving_since_;
  // The raylets that held bundles in the newest good snapshot.
  std::set<std::string> with_bundles_;
  std::set<std::string> was_force_drained_;
  bool has_renames_ = false;
  bool has_gpu_work_ = false;
  int64_t daemon_starts_ = 0;
  int64_t cheap_machines_ = 0;
  // Of forced drains, by raylet.
  std::map<std::string, absl::Time> deadlines_;
  // Of those that have no deadline: until when they count toward the budget.
  std::map<std::string, absl::Time> endless_drains_;
  // Healthy machines that the daemon has begun to drain of running work, and can know so.
  std::set<std::string> busy_drains_;
  // The size of the newest good listing.
  int64_t machines_listed_ = 0;
  absl::Time last_action_at_ = absl::UnixEpoch();
  std::string violation_;
  std::string trace_;
};

}  // namespace autoscaler::faults
