#include "tests/faults/storm.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "tests/faults/auditor.h"
#include "tests/faults/tight_limit.h"

namespace autoscaler::faults {
namespace {

// From the end of the faults. The longest backoff, the longest drain of a busy node and a boot
// time-out can follow one another, and then the work itself may have to run on a single node.
constexpr absl::Duration kTimeToRecover = absl::Hours(3);
// With work waiting, some must start or finish this often.
constexpr absl::Duration kLongestStandstill = absl::Minutes(25);
// Longer than every idle and boot time-out of a scenario.
constexpr absl::Duration kQuietPeriod = absl::Minutes(5);
// A look at the GCS that a resting daemon may put off, a save and a launch.
constexpr absl::Duration kTimeToReplace = absl::Seconds(75);
// From the start, and well before the stragglers end.
constexpr absl::Duration kTimeToSettle = absl::Minutes(42);

class Storm {
 public:
  Storm(uint64_t seed, bool keeps_trace)
      : scenario_(DrawScenario(seed)),
        stage_(scenario_.rig.cloud),
        auditor_(stage_, scenario_, keeps_trace),
        rig_(stage_, scenario_.policy, scenario_.rig, auditor_) {
    auditor_.Watch(rig_);
  }

  Verdict Run() {
    stage_.agenda.RunFor(ScheduleStorm());
    Calm();
    AwaitWork();
    AwaitRest();
    return {auditor_.violation(), auditor_.trace()};
  }

 private:
  // Gives its length.
  absl::Duration ScheduleStorm() {
    absl::Duration length = kStormLength;
    for (const harness::Arrival& arrival : scenario_.arrivals) {
      stage_.agenda.After(arrival.at, [this, &work = arrival.work] { Submit(work); });
    }
    for (const harness::Fault& fault : scenario_.faults) {
      stage_.agenda.After(fault.at, [this, &fault] {
        auditor_.Trace(absl::StrCat("FAULT ", harness::kFaultNames[static_cast<int>(fault.kind)],
                                    " ", fault.node_type, " x", fault.count, " for ",
                                    absl::FormatDuration(fault.duration)));
      });
      rig_.Schedule(fault);
      if (scenario_.is_preemption) {
        stage_.agenda.After(fault.at + kTimeToReplace, [this, &fault] { CheckReplaced(fault); });
      }
      length = std::max(length, fault.at + fault.duration);
    }
    for (const Edit& edit : scenario_.edits) {
      stage_.agenda.After(edit.at, [this, &edit] { LoadPolicy(edit); });
      length = std::max(length, edit.at);
    }
    for (const Stranger& stranger : scenario_.strangers) {
      stage_.agenda.After(stranger.at, [this, &stranger] { Admit(stranger); });
    }
    for (const absl::Duration at : scenario_.ambushes) {
      stage_.agenda.After(at, [this] { rig_.driver().KillMidAction([this] { Revive(); }); });
    }
    stage_.ray.RequestResources(scenario_.floor);
    if (scenario_.settled_price) stage_.agenda.After(kTimeToSettle, [this] { CheckSettled(); });
    Patrol();
    return length + absl::Seconds(1);
  }

  // The rules that hold at every moment.
  void Patrol() {
    stage_.agenda.After(absl::Seconds(5), [this] { Patrol(); });
    const harness::ActiveFaults& troubles = stage_.troubles;
    auditor_.consolidation().CheckCordons(rig_.driver().reconciler() == nullptr ||
                                          troubles.gcs_down + troubles.calls_flaky > 0);
    if (scenario_.steady_from && stage_.ray.scheduler().progress().interrupted > 0) {
      auditor_.Fail("consolidation interrupts no work", "");
    }
    const int64_t workers = std::ssize(stage_.ray.raylets()) - 1;
    most_workers_ = std::max(most_workers_, workers);
    if (workers < std::min(most_workers_, scenario_.workers_kept.value_or(0))) {
      auditor_.Fail("a roll-out keeps the minimum", absl::StrCat(workers, " workers"));
    }
  }

  void CheckSettled() {
    double price = 0;
    for (const auto& [id, machine] : stage_.cloud.machines()) {
      if (machine.instance.IsWorker()) price += TruePrice(machine.instance);
    }
    if (price > *scenario_.settled_price) {
      auditor_.Fail("stragglers are brought together", absl::StrCat("$", price));
    }
  }

  void CheckReplaced(const harness::Fault& preemption) {
    const int64_t needed = scenario_.arrivals.front().work.count + preemption.count;
    if (const int64_t workers = std::ssize(stage_.cloud.machines()) - 1; workers != needed) {
      auditor_.Fail("a preempted node is replaced at once",
                    absl::StrCat(workers, " workers for ", needed));
    }
  }

  void Submit(const world::Work& work) {
    auditor_.Trace(absl::StrCat("WORK ", work.count, " x ",
                                work.IsGroup() ? absl::StrCat(work.bundles.size(), " bundles of ",
                                                              work.bundles.front().ToString())
                                               : work.shape.ToString()));
    auditor_.WorkArrived(work);
    stage_.ray.scheduler().Submit(work);
  }

  void LoadPolicy(const Edit& edit) {
    auditor_.Trace("EDIT of the cluster file");
    auditor_.PolicyChanged(edit);
    rig_.driver().EditConfig(edit.policy);
  }

  void Admit(const Stranger& stranger) {
    world::Hardware hardware = scenario_.rig.hardware(*scenario_.policy.FindType("cpu"));
    // Another cluster's machine joins another Ray.
    hardware.starts_ray = stranger.tags.at(tag::kClusterName) == harness::kClusterName;
    const absl::StatusOr<LaunchResult> result = stage_.cloud.Launch(stranger.tags, hardware, 1);
    if (result.ok()) auditor_.Trace("STRANGER " + result->instances.front().id);
  }

  void Revive() {
    const bool loses_state = stage_.random.Chance(0.3);
    auditor_.Trace(loses_state ? "FAULT killed, and the state lost" : "FAULT killed");
    rig_.Schedule(
        {.kind = loses_state ? harness::FaultKind::kStateLost : harness::FaultKind::kDaemonKilled,
         .at = stage_.elapsed(),
         .duration = absl::Milliseconds(stage_.random.Between(1, 3000))});
  }

  void Calm() {
    auditor_.Trace("CALM");
    rig_.driver().KillMidAction(nullptr);
    stage_.ray.RequestResources({});
    if (!scenario_.edits.empty()) LoadPolicy({.policy = scenario_.policy});
    deadline_ = stage_.now() + kTimeToRecover;
  }

  // False once there is no point in going on.
  bool Advance(absl::string_view rule) {
    if (stage_.now() > deadline_) auditor_.Fail(rule, "not within the bound");
    if (!auditor_.violation().empty()) return false;
    stage_.agenda.RunFor(absl::Seconds(20));
    return true;
  }

  void AwaitWork() {
    constexpr char kRule[] = "feasible demand is met";
    const world::Progress& progress = stage_.ray.scheduler().progress();
    absl::Time running_at = stage_.now();
    while (progress.waiting + progress.running > 0) {
      const int64_t finished = progress.finished;
      if (!Advance(kRule)) return;
      if (progress.running > 0 || progress.finished > finished) running_at = stage_.now();
      if (stage_.now() - running_at > kLongestStandstill) {
        auditor_.Fail(kRule, absl::StrCat(progress.waiting, " still waiting"));
      }
    }
    auditor_.Trace("DONE");
  }

  void AwaitRest() {
    const absl::Time done_at = stage_.now();
    deadline_ = std::min(deadline_, done_at + kLongestStandstill + kQuietPeriod);
    while (stage_.now() - std::max(done_at, auditor_.last_action_at()) < kQuietPeriod) {
      if (!Advance("churn ends")) return;
    }
    // A minimum may have to wait for a backoff to end.
    for (std::string flaw; !(flaw = FleetFlaw()).empty();) {
      if (stage_.now() > deadline_) auditor_.Fail("exactly the minimum is left", flaw);
      if (!Advance("exactly the minimum is left")) return;
    }
  }

  // Empty if every worker is needed for a minimum and runs Ray, and the daemon holds no others.
  std::string FleetFlaw() const {
    std::map<absl::string_view, int64_t> workers;
    size_t managed = 1;
    for (const auto& [id, machine] : stage_.cloud.machines()) {
      if (!IsOurWorker(machine.instance)) continue;
      ++workers[FirstName(machine.instance.NodeTypeName())];
      ++managed;
      for (const std::string& node_id : machine.node_ids) {
        if (stage_.ray.Find(node_id) == nullptr) return id + " is leaked";
        if (stage_.ray.Find(node_id)->HasReservation()) return id + " is cordoned";
      }
      const NodeType& type = *scenario_.policy.FindType(FirstName(machine.instance.NodeTypeName()));
      if (scenario_.workers_kept && machine.instance.Tag(tag::kSpec) != SpecHash(type)) {
        return id + " is outdated";
      }
    }
    for (const NodeType& type : scenario_.policy.node_types) {
      const bool is_scarce = scenario_.rig.capacity.contains(type.name);
      const int64_t count = workers[type.name];
      if (count > type.min_workers || (count < type.min_workers && !is_scarce)) {
        return absl::StrCat(count, " ", type.name, " for a minimum of ", type.min_workers);
      }
    }
    const reconciler::Reconciler* daemon = rig_.driver().reconciler();
    const bool remembers_too_much = daemon == nullptr || daemon->state().nodes.size() != managed;
    return remembers_too_much ? "the daemon's records differ from the machines" : "";
  }

  const Scenario scenario_;
  harness::Stage stage_;
  Auditor auditor_;
  harness::Rig rig_;
  absl::Time deadline_;
  int64_t most_workers_ = 0;
};

}  // namespace

Verdict RunStorm(uint64_t seed, bool keeps_trace) {
  return IsTightLimitSeed(seed) ? RunTightLimit(seed, keeps_trace) : Storm(seed, keeps_trace).Run();
}

}  // namespace autoscaler::faults
