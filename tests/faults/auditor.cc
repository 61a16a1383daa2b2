#include "tests/faults/auditor.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace autoscaler::faults {
namespace {

// The documented bounds, restated so that loosening them in the reconciler is caught.
constexpr absl::Duration kOldestSnapshot = absl::Seconds(15);
constexpr absl::Duration kOldestListing = absl::Seconds(30);
constexpr int64_t kMachinesPerBusyDrain = 10;
constexpr absl::Duration kEditHold = absl::Minutes(2);
constexpr absl::Duration kGrace = absl::Minutes(10);
// An edit counts once it has been read twice, a second apart.
constexpr absl::Duration kTimeToReadEdit = absl::Seconds(3);
// By which a node's clock may be behind.
constexpr absl::Duration kClockSkew = absl::Seconds(3);

bool IsOurLaunch(const Instance& instance) {
  return !absl::StartsWith(instance.Tag(tag::kLaunchRequest), "stranger");
}

}  // namespace

bool IsOurWorker(const Instance& instance) {
  return instance.IsWorker() && instance.Tag(tag::kClusterName) == harness::kClusterName;
}

Auditor::Auditor(const harness::Stage& stage, const Scenario& scenario, bool keeps_trace)
    : stage_(stage), scenario_(scenario), keeps_trace_(keeps_trace), eras_{{scenario.policy}} {}

void Auditor::PolicyChanged(const Edit& edit) {
  has_renames_ |= std::ranges::any_of(edit.policy.node_types, [](const NodeType& type) {
    return FirstName(type.name) != type.name;
  });
  eras_.back().until = stage_.now();
  eras_.push_back({edit.policy, edit.tightens, stage_.now()});
}

void Auditor::WorkArrived(const world::Work& work) {
  has_gpu_work_ |= (work.IsGroup() ? work.bundles.front() : work.shape).resources.Has("GPU");
}

void Auditor::Fail(absl::string_view rule, absl::string_view detail) {
  if (!violation_.empty()) return;
  violation_ = absl::StrCat(rule, ": ", detail);
  Trace("BROKEN " + violation_);
}

void Auditor::Trace(absl::string_view line) {
  if (!keeps_trace_) return;
  absl::StrAppendFormat(&trace_, "%8.2f  %s\n", absl::ToDoubleSeconds(stage_.elapsed()), line);
}

void Auditor::OnStarted(const std::optional<Records>& records) {
  ++daemon_starts_;
  consolidation_.OnStarted(records.has_value());
  // A drain that is not on record looks like somebody else's.
  std::erase_if(busy_drains_, [&](const std::string& id) {
    return !records || std::ranges::none_of(records->instances, [&](const InstanceRecord& record) {
      return record.id == id && record.phase == Phase::kDraining;
    });
  });
}

void Auditor::OnInput(const reconciler::Input& event) {
  if (const auto* taken = std::get_if<reconciler::SnapshotTaken>(&event)) {
    if (!taken->snapshot.ok() || taken->asked_at < snapshot_at_) return;
    snapshot_at_ = taken->asked_at;
    with_bundles_.clear();
    for (const RayNode& node : taken->snapshot->nodes) {
      if (!node.group_ids.empty()) with_bundles_.insert(node.node_id);
    }
  } else if (const auto* survey = std::get_if<reconciler::SurveyTaken>(&event)) {
    consolidation_.OnSurvey(*survey);
  } else if (const auto* listed = std::get_if<reconciler::ListingTaken>(&event)) {
    if (!listed->instances.ok() || listed->asked_at < listing_at_) return;
    listing_at_ = listed->asked_at;
    if (!listed->is_unchanged) machines_listed_ = std::ssize(*listed->instances);
  }
}

void Auditor::OnCommand(const reconciler::Command& command) {
  if (std::holds_alternative<reconciler::PlanInBackground>(command)) return;
  if (!std::holds_alternative<reconciler::Save>(command)) last_action_at_ = stage_.now();
  std::visit([this](const auto& order) { Check(order); }, command);
}

void Auditor::OnEvent(const Event& event) {
  Trace(event.message);
  if (event.kind == EventKind::kBootFailed && absl::StrContains(event.message, "file sync")) {
    Fail("a failed file sync is no boot failure", event.instance_id);
  }
  if (event.kind == EventKind::kDrain) leaving_since_.try_emplace(event.instance_id, stage_.now());
}

void Auditor::OnSaved(const Records& records) {
  saved_launches_.clear();
  for (const LaunchRecord& launch : records.launches) saved_launches_[launch.request_id] = launch;
}

void Auditor::OnLaunched(const LaunchRequest& request, int64_t count, absl::Time commanded_at) {
  const std::string& type = request.node_type.name;
  Trace(absl::StrCat("  cloud: ", request.request_id, " creates ", count, " ", type));
  if (!fulfilled_requests_.insert(request.request_id).second) {
    Fail("no request launches twice", request.request_id);
  }
  // An edit cannot call back a launch that is on its way. One that is overwritten before it has
  // been read twice may never count.
  const auto newest_read = std::find_if(eras_.rbegin(), eras_.rend() - 1, [&](const Era& era) {
    // A suspended daemon reads nothing.
    const bool slept_over_it =
        era.since + kTimeToReadEdit > stage_.suspended_at && era.since < stage_.wakes_at;
    const absl::Time readable_at = slept_over_it ? stage_.wakes_at : era.since;
    return readable_at + kTimeToReadEdit < std::min(era.until, commanded_at);
  });
  if (std::none_of(eras_.rbegin(), newest_read + 1,
                   [&](const Era& era) { return IsWithinLimits(era.policy, request); })) {
    Fail("no launch exceeds a limit or the budget", request.request_id);
  }
  CheckPurchase(request, commanded_at);
  if (type == "cpu") cheap_machines_ += count;
  // What a daemon knows of work that did not land ends with it.
  if (scenario_.bought_in_vain && type == "cpu" && !scenario_.rig.driver.provider.needs_bootstrap &&
      cheap_machines_ > daemon_starts_ * (*scenario_.bought_in_vain + 1)) {
    Fail("nodes that the work does not land on are not bought again", request.request_id);
  }
  if (scenario_.workers_needed &&
      stage_.cloud.totals_by_type().at(type).count > *scenario_.workers_needed) {
    // Setups fail while calls are flaky, and the replacement may overlap with what it replaces.
    if (!scenario_.rig.driver.provider.needs_bootstrap) {
      Fail("no demand is launched for twice", request.request_id);
    }
  }
}

void Auditor::CheckPurchase(const LaunchRequest& request, absl::Time commanded_at) {
  const NodeType& type = request.node_type;
  // As the daemon may have seen them when it asked for the launch.
  const auto in_every_era = [&](const auto& holds) {
    return std::ranges::all_of(
        eras_, [&](const Era& era) { return era.since > commanded_at || holds(era.policy); });
  };
  if (!type.price_per_hour &&
      in_every_era([](const Policy& policy) { return policy.max_price_per_hour.has_value(); })) {
    Fail("under a budget, no type of unknown price is launched", request.request_id);
  }
  const auto has_cpu_type = [](const Policy& policy) {
    return std::ranges::any_of(policy.node_types, [](const NodeType& each) {
      return FirstName(each.name) == "cpu" && each.max_workers > 0;
    });
  };
  if (FirstName(type.name) == "gpu" && !has_gpu_work_ && type.min_workers == 0 &&
      scenario_.policy.FindType("gpu")->min_workers == 0 && in_every_era(has_cpu_type)) {
    Fail("CPU work buys no accelerators", request.request_id);
  }
}

void Auditor::Check(const reconciler::Launch& launch) {
  const LaunchRequest& request = launch.request;
  Trace(absl::StrCat("  call: launch ", request.request_id));
  const auto saved = saved_launches_.find(request.request_id);
  if (saved == saved_launches_.end() || saved->second.count != request.count ||
      saved->second.node_type != request.node_type.name) {
    Fail("a launch is saved before it is made", request.request_id);
  }
}

void Auditor::Check(const reconciler::SetUpNode& setup) {
  const world::Vm* machine = stage_.cloud.Find(setup.worker.id);
  if (machine != nullptr && !IsOurWorker(machine->instance)) {
    Fail("only our own workers are touched", setup.worker.id);
  }
}

void Auditor::Check(const reconciler::Drain& drain) {
  const bool is_forced = drain.request.kind == DrainKind::kForced;
  Trace(absl::StrCat("  call: ", is_forced ? "forced" : "idle", " drain of ", drain.instance_id));
  was_drained_.insert(drain.instance_id);
  const world::Vm* machine = CheckRemoval(drain.instance_id);
  if (machine == nullptr || !is_forced) return;
  const absl::Time deadline = drain.request.deadline.value_or(absl::InfiniteFuture());
  if (const auto& notice = machine->instance.interruption; notice && scenario_.is_preemption) {
    if (deadline > notice->at - kClockSkew) {
      Fail("the deadline is before the interruption", drain.instance_id);
    }
    if (was_force_drained_.contains(drain.instance_id)) {
      Fail("a notice drains once", drain.instance_id);
    }
  }
  deadlines_[drain.request.node_id] = deadline;
  const bool is_first = was_force_drained_.insert(drain.instance_id).second;
  if (is_first && with_bundles_.contains(drain.request.node_id) && deadline > stage_.now() &&
      !machine->instance.interruption) {
    Fail("no placement group hangs on a draining node", drain.instance_id);
  }
  const world::Raylet* raylet = stage_.ray.Find(drain.request.node_id);
  if (raylet == nullptr || !raylet->IsBusy() || rig_->victims().contains(drain.instance_id)) return;
  if (!drain.request.deadline) {
    if (is_first) consolidation_.CheckDrain(*raylet);
    if (is_first) endless_drains_[drain.request.node_id] = stage_.now() + kGrace;
  } else if (scenario_.strangers.empty() && TimeTightened() < kEditHold) {
    Fail("a healthy busy node is drained only for an edit that has stood", drain.instance_id);
  }
  CheckPaceOfDrains(drain.instance_id);
}

void Auditor::Check(const reconciler::RestartActor& restart) {
  Trace("  call: restart actor " + restart.actor_id);
  consolidation_.CheckRestart(restart);
}

absl::Duration Auditor::TimeTightened() const {
  const auto first = std::ranges::find_if(eras_, &Era::tightens);
  if (first == eras_.end()) return absl::ZeroDuration();
  const auto last = std::ranges::find_if(eras_.rbegin(), eras_.rend(), &Era::tightens);
  return std::min(stage_.now(), last->until) - first->since;
}

void Auditor::CheckPaceOfDrains(const std::string& instance_id) {
  // A call that is repeated, or that is for another host of a slice, begins nothing.
  if (busy_drains_.contains(instance_id)) return;
  // Nor is a slice held back that lacks a host, nor the drain of that host if it comes late.
  for (const std::string& node_id : stage_.cloud.Find(instance_id)->node_ids) {
    const world::Raylet* raylet = stage_.ray.Find(node_id);
    if (raylet == nullptr || raylet->IsDraining()) return;
  }
  std::erase_if(busy_drains_,
                [&](const std::string& id) { return !IsStillDraining(id) || HasLostItsGrace(id); });
  busy_drains_.insert(instance_id);
  const int64_t machines = std::max(machines_listed_, std::ssize(stage_.cloud.machines()));
  if (std::ssize(busy_drains_) > std::max<int64_t>(machines / kMachinesPerBusyDrain, 1)) {
    Fail("busy nodes are drained a tenth at a time", absl::StrJoin(busy_drains_, ", "));
  }
}

// Whether the machine still runs work that has been given a deadline, and has time left for it.
bool Auditor::IsStillDraining(const std::string& instance_id) const {
  const world::Vm* machine = stage_.cloud.Find(instance_id);
  return machine != nullptr && std::ranges::any_of(machine->node_ids, [&](const std::string& id) {
           const world::Raylet* raylet = stage_.ray.Find(id);
           const auto& ends = endless_drains_.contains(id) ? endless_drains_ : deadlines_;
           return raylet != nullptr && raylet->IsBusy() && ends.contains(id) &&
                  stage_.now() < ends.at(id) && (raylet->IsDraining() || &ends == &deadlines_);
         });
}

void Auditor::Check(const reconciler::Terminate& terminate) {
  for (const std::string& id : terminate.instance_ids) {
    Trace("  call: terminate " + id);
    const world::Vm* machine = CheckRemoval(id);
    if (machine == nullptr) continue;
    for (const std::string& node_id : machine->node_ids) CheckRayletMayEnd(id, node_id);
    // One that has got Ray back may be drained like any other.
    if (scenario_.is_outage && rig_->victims().contains(id) && !was_drained_.contains(id)) {
      Fail("workers that lose Ray together are kept", id);
    }
  }
}

const world::Vm* Auditor::CheckRemoval(const std::string& instance_id) {
  const absl::Duration listing_interval = scenario_.rig.driver.provider.listing_interval;
  if (stage_.now() - snapshot_at_ > kOldestSnapshot ||
      stage_.now() - listing_at_ > kOldestListing + 3 * listing_interval) {
    Fail("nothing is removed on a stale view", instance_id);
  }
  const world::Vm* machine = stage_.cloud.Find(instance_id);
  if (machine != nullptr && !IsOurWorker(machine->instance)) {
    Fail("only our own workers are touched", instance_id);
  }
  return machine;
}

bool Auditor::HasLostItsGrace(const std::string& instance_id) const {
  const auto since = leaving_since_.find(instance_id);
  return since != leaving_since_.end() &&
         std::ranges::any_of(scenario_.faults, [&](const harness::Fault& fault) {
           const absl::Time at = absl::UnixEpoch() + fault.at;
           return fault.kind == harness::FaultKind::kClockSetForward && since->second <= at &&
                  at <= stage_.now();
         });
}

void Auditor::CheckRayletMayEnd(const std::string& instance_id, const std::string& node_id) {
  const world::Raylet* raylet = stage_.ray.Find(node_id);
  // Nobody can drain a raylet that started after the last look at the GCS.
  if (raylet == nullptr || raylet->started_at() >= snapshot_at_) return;
  if (!raylet->IsDraining()) Fail("a live raylet is drained first", instance_id);
  const auto deadline = deadlines_.find(node_id);
  if (!raylet->IsBusy() || HasLostItsGrace(instance_id)) return;
  if (deadline == deadlines_.end() || stage_.now() < deadline->second + kClockSkew) {
    Fail("no work is killed before the deadline that Ray was told", instance_id);
  }
  if (const auto since = leaving_since_.find(instance_id);
      since == leaving_since_.end() || stage_.now() < since->second + kGrace) {
    Fail("work gets ten minutes", instance_id);
  }
}

bool Auditor::IsWithinLimits(const Policy& policy, const LaunchRequest& request) const {
  const std::string& node_type = request.node_type.name;
  int64_t workers = 0;
  const std::string offering(Instance{.tags = request.tags}.Tag(tag::kOffering));
  int64_t of_type = 0;
  int64_t of_offering = 0;
  double price = 0;
  for (const auto& [id, machine] : stage_.cloud.machines()) {
    if (!IsOurLaunch(machine.instance)) continue;
    price += TruePrice(machine.instance);
    workers += machine.instance.IsWorker() ? 1 : 0;
    // A type that changed both its name and its machine is another type.
    const bool is_renamed = FirstName(machine.instance.NodeTypeName()) == FirstName(node_type) &&
                            machine.instance.Tag(tag::kSpec) == request.node_type.spec_hash;
    const bool is_same = machine.instance.NodeTypeName() == node_type && !has_renames_;
    of_type += is_same || is_renamed ? 1 : 0;
    of_offering +=
        (is_same || is_renamed) && machine.instance.Tag(tag::kOffering) == offering ? 1 : 0;
  }
  const std::optional<OfferingRef> bought = FindOffering(policy, {node_type, offering});
  return bought && of_offering <= bought->own_limit().value_or(of_offering) &&
         of_type <= bought->type().max_workers && workers <= policy.max_workers &&
         price <= policy.max_price_per_hour.value_or(price) + 1e-6;
}

}  // namespace autoscaler::faults
