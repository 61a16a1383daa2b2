#include "simulator/harness/simulate.h"

#include <algorithm>
#include <deque>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "simulator/harness/ideal_meter.h"
#include "simulator/harness/workload_run.h"

namespace autoscaler::harness {
namespace {

// A cluster that is still scaling, but has started no work for this long, is taken to be stuck.
constexpr absl::Duration kPatience = absl::Hours(6);
// A run ends after this long without activity, which is longer than the daemon takes to react.
constexpr absl::Duration kRestAfter = absl::Minutes(1);

// Checks each type's hardware, and says where its size is assumed.
absl::StatusOr<std::vector<std::string>> NotesOnHardware(const Policy& policy,
                                                         const Workload& workload) {
  std::vector<std::string> notes;
  for (const NodeType& type : policy.node_types) {
    ASSIGN_OR_RETURN(const world::Hardware machine, HardwareIn(workload, type));
    const auto traits = workload.node_types.find(type.name);
    if (type.resources.empty() && !type.family && !type.node_config.Has("resources") &&
        (traits == workload.node_types.end() || traits->second.resources.empty())) {
      notes.push_back(absl::StrCat(type.name, " declares no resources, so ",
                                   machine.resources.ToString(),
                                   " is assumed; give them under node_types in the workload"));
    }
  }
  return notes;
}

// One cluster file under the workload.
class Trial final : public Observer {
 public:
  Trial(const Policy& policy, const Workload& workload, const RigOptions& options,
        const StepListener& on_step)
      : on_step_(on_step),
        stage_(options.cloud),
        rig_(stage_, policy, options, *this),
        run_(stage_, workload),
        ideal_(policy, options.hardware) {
    stage_.ray.scheduler().OnRunning([this](const world::Work& work, int64_t change) {
      ideal_.Count(stage_.elapsed(), work, change);
    });
    for (const Fault& fault : workload.faults) rig_.Schedule(fault);
  }

  void RunUntil(absl::Duration elapsed) { run_.RunUntil(elapsed); }

  // Runs until the cluster is at rest or stuck, and returns the elapsed time.
  absl::Duration RunToRest() {
    for (absl::Duration active_at; stage_.elapsed() < kLongestSimulation;) {
      RunUntil(stage_.elapsed() + absl::Seconds(10));
      if (stage_.elapsed() <= run_.busy_until() || IsScaling()) active_at = stage_.elapsed();
      if (stage_.elapsed() - active_at >= kRestAfter) break;
      if (stage_.elapsed() - run_.busy_until() >= kPatience) break;
    }
    return stage_.elapsed();
  }

  Outcome Finish(std::vector<std::string> notes) const {
    Outcome outcome = run_.meter().Read();
    if (outcome.cost) outcome.ideal_cost = ideal_.CostUntil(stage_.elapsed());
    outcome.notes = std::move(notes);
    for (const auto& [name, usage] : outcome.node_types) {
      if (outcome.cost && usage.has_unpriced) {
        outcome.notes.push_back(name + " has no price_per_hour, and is left out of the cost");
      }
    }
    if (outcome.work.waiting > 0) ExplainWaiting(outcome.notes);
    return outcome;
  }

  void OnLaunched(const LaunchRequest& request, int64_t count, absl::Time /*at*/) override {
    run_.meter().CountLaunch(request, count);
  }

  void OnStep(const reconciler::State& state, absl::Time began_at) override {
    if (on_step_) on_step_(state, began_at);
  }

  void OnEvent(const Event& event) override {
    if (event.kind == EventKind::kLaunchFailed || event.kind == EventKind::kBootFailed) {
      last_failure_ = event.message;
    }
  }

 private:
  void ExplainWaiting(std::vector<std::string>& notes) const {
    if (const reconciler::Reconciler* daemon = rig_.driver().reconciler()) {
      std::map<std::string, int64_t> unmet;
      for (const Unplaced& unplaced : daemon->state().plan.unplaced) {
        unmet[absl::StrCat(unplaced.shape.ToString(), " still waiting: ", unplaced.reason)] +=
            unplaced.count;
      }
      for (const auto& [what, count] : unmet) notes.push_back(absl::StrCat(count, " x ", what));
      const std::string hold = reconciler::LaunchHold(daemon->state(), stage_.now());
      if (!hold.empty()) notes.push_back("Nothing could be launched at the end: " + hold);
    } else {
      notes.emplace_back("The daemon was not running at the end");
    }
    if (!last_failure_.empty()) notes.push_back("The last failure: " + last_failure_);
  }

  // Whether machines are coming or going, or will be without any new work.
  bool IsScaling() const {
    const reconciler::Reconciler* daemon = rig_.driver().reconciler();
    if (daemon == nullptr || daemon->AwaitsListing()) return true;
    const reconciler::State& state = daemon->state();
    const auto has_cause = [](const auto& entries, auto cause) {
      return std::ranges::any_of(entries, [&](const auto& entry) { return entry.cause == cause; });
    };
    return !reconciler::LaunchHold(state, stage_.now()).empty() || !state.plan.launch.empty() ||
           !state.replacements.empty() || !state.proposals.empty() ||
           has_cause(state.plan.kept, KeepCause::kNotIdleLongEnough) ||
           has_cause(state.plan.unplaced, UnplacedCause::kBackOff);
  }

  const StepListener& on_step_;
  Stage stage_;
  Rig rig_;
  WorkloadRun run_;
  IdealMeter ideal_;
  std::string last_failure_;
};

}  // namespace

absl::StatusOr<std::vector<Outcome>> Simulate(const std::vector<Policy>& policies,
                                              const Workload& workload,
                                              const StepListener& on_step) {
  std::deque<Trial> trials;
  std::vector<std::vector<std::string>> notes;
  for (const Policy& policy : policies) {
    ASSIGN_OR_RETURN(notes.emplace_back(), NotesOnHardware(policy, workload));
    trials.emplace_back(policy, workload, OptionsFor(workload), on_step);
  }
  absl::Duration end = workload.until.value_or(absl::ZeroDuration());
  if (!workload.until) {
    for (Trial& trial : trials) end = std::max(end, trial.RunToRest());
  }
  std::vector<Outcome> outcomes;
  for (Trial& trial : trials) {
    trial.RunUntil(end);
    outcomes.push_back(trial.Finish(std::move(notes[outcomes.size()])));
  }
  return outcomes;
}

}  // namespace autoscaler::harness
