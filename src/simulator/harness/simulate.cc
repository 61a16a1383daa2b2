#include "simulator/harness/simulate.h"

#include <algorithm>
#include <deque>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "simulator/harness/ideal_meter.h"
#include "simulator/harness/meter.h"
#include "simulator/harness/rig/rig.h"

namespace autoscaler::harness {
namespace {

// A cluster that is still scaling, but has started no work for this long, is taken to be stuck.
constexpr absl::Duration kPatience = absl::Hours(6);
// A run ends after this long without activity, which is longer than the daemon takes to react.
constexpr absl::Duration kRestAfter = absl::Minutes(1);

// `type` may be as launched, with the size and the price of one offering.
absl::StatusOr<world::Hardware> HardwareIn(const Workload& workload, const NodeType& type) {
  const auto found = workload.node_types.find(type.name);
  const TypeTraits traits = found == workload.node_types.end() ? TypeTraits() : found->second;
  const NodeType sized{.name = type.name,
                       .resources = traits.resources.OverriddenBy(type.resources),
                       .first_host_resources = type.first_host_resources,
                       .labels = type.labels,
                       .hosts_per_replica = type.hosts_per_replica,
                       .price_per_hour = type.price_per_hour,
                       .node_config = type.node_config};
  ASSIGN_OR_RETURN(world::Hardware machine, world::HardwareOf(sized, workload.boot_time));
  machine.boot_time = traits.boot_time.value_or(machine.boot_time);
  return machine;
}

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

RigOptions OptionsFor(const Workload& workload) {
  RigOptions options{
      .cloud = {.boot_spread = 0.1,
                .seed = workload.seed,
                .minimum_billed_time = workload.minimum_billed_time},
      .driver = {.provider = {.name = "simulated",
                              .listing_interval = absl::Seconds(30),
                              .minimum_billed_time = workload.minimum_billed_time},
                 .poll_interval = workload.poll_interval,
                 .starts_at = workload.starts_at},
      .hardware = [&workload](const NodeType& type) { return *HardwareIn(workload, type); }};
  for (const auto& [name, traits] : workload.node_types) {
    if (traits.capacity) options.capacity[name] = *traits.capacity;
  }
  return options;
}

// One cluster file under the workload.
class Trial final : public Observer {
 public:
  Trial(const Policy& policy, const Workload& workload, const RigOptions& options,
        const StepListener& on_step)
      : on_step_(on_step),
        stage_(options.cloud),
        rig_(stage_, policy, options, *this),
        meter_(stage_),
        ideal_(policy, options.hardware) {
    stage_.ray.scheduler().OnRunning([this](const world::Work& work, int64_t change) {
      ideal_.Count(stage_.elapsed(), work, change);
    });
    for (const Arrival& arrival : workload.arrivals) {
      stage_.agenda.After(arrival.at, [this, &arrival] { Submit(arrival, arrival.times); });
      busy_until_ = std::max(busy_until_, arrival.Last());
    }
    for (const ResourceRequest& request : workload.requests) {
      stage_.agenda.After(request.at,
                          [this, &request] { stage_.ray.RequestResources(request.bundles); });
    }
    for (const Fault& fault : workload.faults) {
      rig_.Schedule(fault);
      busy_until_ = std::max(busy_until_, fault.at);
    }
    stage_.ray.scheduler().OnStart([this](const world::Work& work, absl::Duration waited,
                                          int64_t count) {
      meter_.CountWait(waited, count);
      const bool ends = work.duration != absl::InfiniteDuration();
      busy_until_ =
          std::max(busy_until_, stage_.elapsed() + (ends ? work.duration : absl::ZeroDuration()));
    });
  }

  void RunUntil(absl::Duration elapsed) {
    const absl::Time end = absl::UnixEpoch() + elapsed;
    while (stage_.now() < end) {
      const absl::Time next = std::min(stage_.agenda.NextTime(), end);
      meter_.HoldUntil(next);
      stage_.agenda.RunUntil(next);
    }
  }

  // Runs until the cluster is at rest or stuck, and returns the elapsed time.
  absl::Duration RunToRest() {
    for (absl::Duration active_at; stage_.elapsed() < kLongestSimulation;) {
      RunUntil(stage_.elapsed() + absl::Seconds(10));
      if (stage_.elapsed() <= busy_until_ || IsScaling()) active_at = stage_.elapsed();
      if (stage_.elapsed() - active_at >= kRestAfter) break;
      if (stage_.elapsed() - busy_until_ >= kPatience) break;
    }
    return stage_.elapsed();
  }

  Outcome Finish(std::vector<std::string> notes) const {
    Outcome outcome = meter_.Read();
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
    meter_.CountLaunch(request, count);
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
  void Submit(const Arrival& arrival, int64_t times) {
    if (times == 0) return;
    stage_.ray.scheduler().Submit(arrival.work);
    stage_.agenda.After(arrival.every, [this, &arrival, times] { Submit(arrival, times - 1); });
  }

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
  Meter meter_;
  IdealMeter ideal_;
  // When the last work known so far arrives or ends, or the last fault begins.
  absl::Duration busy_until_;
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
