#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/resource_kinds.h"
#include "reconciler/passes.h"
#include "reconciler/usage.h"

namespace autoscaler::reconciler {
namespace {

// As Ray documents, this many nodes may be pending however low `upscaling_speed` is.
constexpr int64_t kAlwaysAllowedPending = 5;
// A node that has been booting for this long no longer delays other launches. See TypesThatWait.
constexpr absl::Duration kLongestWaitForOthers = absl::Minutes(10);

using Targets = std::map<std::string, LaunchTarget, std::less<>>;

int64_t PendingLimit(const Policy& policy, const Usage& usage) {
  constexpr double kBeyondAnyCluster = 1e15;
  const double scaled = std::ceil(policy.upscaling_speed * static_cast<double>(usage.running));
  return std::max(kAlwaysAllowedPending, static_cast<int64_t>(std::min(scaled, kBeyondAnyCluster)));
}

// Whether the type has accelerators, or the plan takes it to a maximum of its own.
bool IsScarce(const State& state, const Usage& usage, const std::string& name) {
  const NodeType* type = state.policy.FindType(name);
  if (type == nullptr) return false;
  if (HasAccelerator(type->HostResources())) return true;
  const auto launch = state.plan.launch.find(name);
  const int64_t planned = launch == state.plan.launch.end() ? 0 : launch->second.count;
  return type->max_workers < state.policy.max_workers &&
         usage.OfType(name) + planned >= type->max_workers;
}

// Whether the placement's nodes are yet to join, and are worth waiting for.
bool JoinsSoon(const Round& round, const Placement& placement) {
  if (!placement.booting) return placement.new_nodes > 0;
  return std::ranges::any_of(placement.instance_ids, [&](const std::string& id) {
    const auto found = round.state.nodes.find(id);
    return found == round.state.nodes.end() ||
           round.now - found->second.record.phase_since < kLongestWaitForOthers;
  });
}

// Ray fills whatever joins first with whatever is queued. If CPU actors took the GPU nodes, and the
// limits allowed no more of those, the GPU actors would wait for good. So a scarce type that some
// work depends on waits until the nodes for the other requests have joined.
std::set<std::string> TypesThatWait(const Round& round, const Usage& usage) {
  const Plan& plan = round.state.plan;
  if (!plan.limit_may_bind) return {};
  std::set<DemandRef> on_others;
  std::vector<const Placement*> on_scarce;
  for (const Placement& placement : plan.placements) {
    if (!JoinsSoon(round, placement)) continue;
    if (IsScarce(round.state, usage, placement.node_type)) {
      on_scarce.push_back(&placement);
      continue;
    }
    for (const Holding& holding : placement.holds) {
      if (holding.demand.kind == DemandKind::kRequest) on_others.insert(holding.demand);
    }
  }
  // Waiting gains nothing if some of those requests stay queued anyway.
  if (on_others.empty() || std::ranges::any_of(plan.unplaced, [&](const Unplaced& unplaced) {
        return on_others.contains(unplaced.demand);
      })) {
    return {};
  }
  std::set<std::string> types;
  for (const Placement* placement : on_scarce) {
    for (const Holding& holding : placement->holds) {
      if (holding.demand.kind != DemandKind::kFloor && !on_others.contains(holding.demand)) {
        types.insert(placement->node_type);
      }
    }
  }
  return types;
}

// Divides the `allowance` of pending nodes among the types. Types without accelerators go first, or
// plain tasks would occupy GPU nodes. Next, cheap types go before expensive ones, which are then
// chosen for the work that is really left. But where a limit may bind, the largest go first: a
// small node is the right size only for the work that it was planned for.
std::map<std::string, int64_t> ShareOut(const State& state, const Targets& targets,
                                        int64_t allowance) {
  std::vector<std::tuple<bool, double, double, std::string>> order;
  for (const auto& [name, target] : targets) {
    const NodeType& type = *state.policy.FindType(name);
    const Resources resources = type.HostResources();
    const double cpus = resources.Get("CPU").ToDouble() * type.hosts_per_replica;
    const double price = type.price_per_hour.value_or(0);
    if (state.plan.limit_may_bind) {
      order.emplace_back(HasAccelerator(resources), -cpus, -resources.Get("memory").ToDouble(),
                         name);
    } else {
      order.emplace_back(HasAccelerator(resources), price, 0, name);
    }
  }
  std::ranges::sort(order);
  std::map<std::string, int64_t> shares;
  for (const auto& [accelerated, first_key, second_key, name] : order) {
    const LaunchTarget& target = targets.at(name);
    shares[name] = std::min(target.count - target.unpaced, allowance);
    allowance -= shares[name];
  }
  return shares;
}

// Requests up to `most` of the target's replicas, by offering. Returns the number requested.
int64_t RequestWithinLimits(Round& round, const NodeType& type, const LaunchTarget& target,
                            int64_t most, Usage& usage, Inventory& inventory) {
  const Policy& policy = round.state.policy;
  int64_t requested = 0;
  for (const auto& [id, planned] : target.offerings) {
    const OfferingRef offering = *FindOffering(policy, {type.name, id});
    const int64_t count = std::min({planned, most - requested, RoomFor(policy, offering, usage)});
    if (count <= 0) continue;
    requested += count;
    usage.Add(offering.key(), count, offering.price_per_hour());
    RequestLaunch(round, offering, count,
                  count == target.count
                      ? target.reason
                      : absl::StrCat(count, " of the ", target.count, " planned",
                                     target.reason.starts_with("for ") ? " " : ": ", target.reason),
                  inventory);
  }
  return requested;
}

}  // namespace

void RequestPlannedLaunches(Round& round, Inventory& inventory, DemandHistory& history,
                            Decision& decision) {
  const State& state = round.state;
  const std::set<std::string> following = TypesThatFollow(round, history);
  if (state.plan.launch.empty()) return;
  Usage usage = UsageOf(state);
  const int64_t limit = PendingLimit(state.policy, usage);
  int64_t allowance = limit - usage.pending;
  Targets targets = state.plan.launch;
  for (const std::string& name : TypesThatWait(round, usage)) {
    const bool is_below_minimum = usage.OfType(name) < state.policy.FindType(name)->min_workers;
    if (is_below_minimum || targets.erase(name) == 0) continue;
    decision.held_launches[name] = {
        .is_paced = true,
        .reason = "the nodes for other work join first, so that it does not take this room"};
  }
  for (const std::string& name : following) {
    targets.erase(name);
    decision.held_launches[name] = {
        .reason = "smaller nodes get a head start, so that their work does not take this room"};
  }
  for (const auto& [name, needless] : LaunchesForPassingQueues(round)) {
    const auto target = targets.find(name);
    if (target == targets.end() || target->second.count == target->second.unpaced) continue;
    target->second.count = std::max(target->second.unpaced, target->second.count - needless);
    decision.held_launches[name] = {
        .reason = "the running nodes should start it before a new one could boot"};
  }
  for (const auto& [name, target] : targets) allowance -= target.unpaced;
  const auto shares = ShareOut(state, targets, std::max<int64_t>(0, allowance));

  for (const auto& [name, target] : targets) {
    const int64_t paced = target.unpaced + shares.at(name);
    const NodeType& type = *state.policy.FindType(name);
    const int64_t allowed = std::min(paced, RoomInSetupQueue(state, type));
    const int64_t count = RequestWithinLimits(round, type, target, allowed, usage, inventory);
    if (count == allowed && count < paced) {
      decision.held_launches[name] = {
          .reason = absl::StrCat("the head sets up ", state.settings.setup_slots,
                                 " hosts at a time, and enough wait for a setup slot already")};
    } else if (count < paced) {
      decision.held_launches[name] = {
          .awaits_release = true,
          .reason = "the limits leave no room until other machines are released"};
    } else if (count < target.count) {
      decision.held_launches[name] = {
          .is_paced = true,
          .reason = absl::StrCat("upscaling_speed allows ", limit, " pending nodes at a time")};
    }
  }
}

}  // namespace autoscaler::reconciler
