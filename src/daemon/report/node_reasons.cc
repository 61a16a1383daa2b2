#include "daemon/report/node_reasons.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/brief_duration.h"
#include "model/causes.h"
#include "model/operator_request.h"
#include "model/resource_kinds.h"
#include "reconciler/reconciler.h"

namespace autoscaler::daemon {
namespace {

using reconciler::Machine;
using reconciler::State;

absl::Duration IdleTime(const State& state, const Machine& machine) {
  absl::Duration shortest = absl::InfiniteDuration();
  for (const size_t node : machine.live) {
    shortest = std::min(shortest, state.snapshot.nodes[node].idle_for);
  }
  return shortest;
}

absl::string_view NameRequesters(const State& state) {
  const std::vector<Request>& floor = state.snapshot.demand.floor;
  if (std::ranges::none_of(floor, IsOperators)) return "request_resources";
  return std::ranges::all_of(floor, IsOperators) ? "`autoscaler request`"
                                                 : "`autoscaler request` or request_resources";
}

}  // namespace

std::string DescribeWork(const State& state, const Machine& machine) {
  Resources used;
  std::set<std::string> notes;
  for (const size_t index : machine.live) {
    const RayNode& node = state.snapshot.nodes[index];
    for (const auto& [name, total] : node.total) {
      const Amount taken = total - node.available.Get(name);
      if (taken > Amount() && !IsGroupResource(name.text())) used.Set(name, used.Get(name) + taken);
    }
    for (const std::string& id : node.group_ids) notes.insert("placement group " + id.substr(0, 8));
    for (const std::string& activity : node.activity) {
      // Amounts in use say the same, and more.
      if (used.empty()) notes.insert(activity);
    }
  }
  std::string text = used.empty() ? "busy, though it holds no resources"
                                  : absl::StrCat("busy, using ", used.ToString());
  if (!notes.empty()) absl::StrAppend(&text, " (", absl::StrJoin(notes, "; "), ")");
  return text;
}

absl::string_view BootStage(const Machine& machine) {
  if (!machine.instance.running) return "starting the machine";
  if (machine.awaits_setup_slot) return "waiting for a setup slot on the head";
  return machine.IsSettingUp() ? "setting up" : "waiting for Ray to join";
}

NodeReasons::NodeReasons(const State& state, absl::Time now)
    : state_(state), now_(now), held_edit_(FindHeldEdit(state, now)) {
  for (const Kept& kept : state.plan.kept) {
    kept_[state.fleet.replicas[kept.replica].instance_id] = kept.cause;
  }
  for (const Removal& removal : state.plan.terminate) unwanted_[removal.instance_id] = &removal;
}

Reason NodeReasons::Of(const Machine& machine) const {
  const InstanceRecord& record = machine.record;
  if (machine.is_head) return {"head", "it is the head"};
  switch (record.phase) {
    case Phase::kBooting:
      return {"booting", absl::StrCat(BootStage(machine), ", ",
                                      BriefDuration(now_ - record.phase_since), " so far")};
    case Phase::kRunning:
      return OfRunning(machine);
    case Phase::kDraining:
      return {"draining",
              absl::StrCat("draining: ", record.reason,
                           record.drain_deadline ? "; its work has another " +
                                                       BriefDuration(*record.drain_deadline - now_)
                                                 : "")};
    case Phase::kTerminating:
      break;
  }
  return {"terminating", absl::StrCat(machine.termination.failures > 0
                                          ? "the provider has failed to terminate it: "
                                          : "terminating: ",
                                      record.reason)};
}

Reason NodeReasons::OfRunning(const Machine& machine) const {
  if (machine.unhealthy_since) {
    return {
        "unhealthy",
        absl::StrCat(
            "without a raylet for ", BriefDuration(now_ - *machine.unhealthy_since),
            machine.record.held_by_breaker ? "; kept because many nodes lost Ray at once" : "")};
  }
  // The plan is about what the cluster file could launch, which is nothing here.
  if (state_.settings.provider.read_only && !machine.live.empty()) {
    if (!state_.IsIdle(machine)) return OfKept(machine, KeepCause::kBusy);
    return {"held", absl::StrCat("idle for ", BriefDuration(IdleTime(state_, machine)),
                                 ", but this provider removes nothing")};
  }
  const absl::Duration since_refusal = now_ - machine.drain_refused_at;
  const auto kept = kept_.find(machine.record.id);
  if (since_refusal < absl::Minutes(1) &&
      (kept == kept_.end() || kept->second == KeepCause::kBusy)) {
    return {"drain_refused",
            absl::StrCat(machine.drain_refusal, " (", BriefDuration(since_refusal), " ago)")};
  }
  if (kept != kept_.end()) return OfKept(machine, kept->second);
  const std::string hold = RemovalHold(state_, now_);
  const auto removal = unwanted_.find(machine.record.id);
  if (removal == unwanted_.end()) return {"held", hold.empty() ? "it has just joined" : hold};
  std::string obstacle = hold;
  if (state_.settings.observe_only && hold.empty()) obstacle = "this daemon only watches";
  if (obstacle.empty() && !IsEviction(removal->second->cause)) {
    obstacle = "work from a preempted node may be on its way";
  } else if (obstacle.empty()) {
    obstacle = held_edit_
                   ? "the edit must stand for another " + BriefDuration(held_edit_->until - now_)
                   : "busy nodes go a few at a time";
  }
  return {"held", absl::StrCat("due to go: ", removal->second->reason, "; ", obstacle)};
}

Reason NodeReasons::OfKept(const Machine& machine, KeepCause cause) const {
  if (cause == KeepCause::kBusy) return {"busy", DescribeWork(state_, machine)};
  const std::string idle = "idle for " + BriefDuration(IdleTime(state_, machine));
  const NodeType* type = state_.policy.FindType(machine.record.node_type);
  if (cause == KeepCause::kNotIdleLongEnough && type != nullptr) {
    return {"not_idle_long_enough", absl::StrCat(idle, " of ", BriefDuration(type->idle_timeout))};
  }
  if (cause == KeepCause::kMinimum) return {"minimum", idle + ", but min_workers keeps it"};
  if (cause == KeepCause::kFloor) {
    return {"floor", absl::StrCat(idle, ", but ", NameRequesters(state_), " keeps it")};
  }
  return {"demand", idle + ", but pending demand counts on it"};
}

}  // namespace autoscaler::daemon
