#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <span>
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
// A node that has been booting for this long no longer delays other launches. See
// OfferingsThatWait.
constexpr absl::Duration kLongestWaitForOthers = absl::Minutes(10);

// The planned launches of one offering.
struct Order {
  OfferingRef offering;
  int64_t count = 0;
  int64_t unpaced = 0;
  // How many of `count` upscaling_speed lets through now.
  int64_t allowed = 0;
};

// As in Ray, a cluster without workers counts as having one, so that upscaling_speed applies to its
// first burst. But if that burst mixes sizes, the five cheapest nodes go first: launched together,
// the large nodes would take the small nodes' work, and be kept for as long as it runs.
int64_t PendingLimit(const Round& round, const Usage& usage) {
  constexpr double kBeyondAnyCluster = 1e15;
  const int64_t running = usage.running == 0 && !LaunchMixesSizes(round) ? 1 : usage.running;
  const double scaled =
      std::ceil(round.state.policy.upscaling_speed * static_cast<double>(running));
  return std::max(kAlwaysAllowedPending, static_cast<int64_t>(std::min(scaled, kBeyondAnyCluster)));
}

// Whether the offering has accelerators, or the plan takes its type to a maximum of its own.
bool IsScarce(const State& state, const Usage& usage, const OfferingKey& key) {
  const std::optional<OfferingRef> offering = FindOffering(state.policy, key);
  if (!offering) return false;
  if (HasAccelerator(offering->HostResources())) return true;
  const std::string& name = key.node_type;
  const NodeType* type = &offering->type();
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
// limits allowed no more of those, the GPU actors would wait for good. So a scarce offering that
// some work depends on waits until the nodes for the other requests have joined.
std::set<OfferingKey> OfferingsThatWait(const Round& round, const Usage& usage) {
  const Plan& plan = round.state.plan;
  if (!plan.limit_may_bind) return {};
  std::set<DemandRef> on_others;
  std::vector<const Placement*> on_scarce;
  for (const Placement& placement : plan.placements) {
    if (!JoinsSoon(round, placement)) continue;
    if (IsScarce(round.state, usage, {placement.node_type, placement.offering})) {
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
  std::set<OfferingKey> offerings;
  for (const Placement* placement : on_scarce) {
    for (const Holding& holding : placement->holds) {
      if (holding.demand.kind != DemandKind::kFloor && !on_others.contains(holding.demand)) {
        offerings.insert({placement->node_type, placement->offering});
      }
    }
  }
  return offerings;
}

// The plan's launches, less those that are held back for now. Says why in `held_launches`.
std::vector<Order> OrdersNotHeld(const Round& round, const Usage& usage,
                                 const std::set<OfferingKey>& following, Decision& decision) {
  const State& state = round.state;
  const std::set<OfferingKey> waiting = OfferingsThatWait(round, usage);
  const std::map<OfferingKey, int64_t> needless = LaunchesForPassingQueues(round);
  std::vector<Order> orders;
  for (const auto& [name, target] : state.plan.launch) {
    for (const auto& [id, count] : target.offerings) {
      const OfferingKey key{name, id};
      const auto unpaced = target.unpaced_offerings.find(id);
      Order order{*FindOffering(state.policy, key), count,
                  unpaced == target.unpaced_offerings.end() ? 0 : unpaced->second};
      if (waiting.contains(key) && usage.OfType(name) >= order.offering.type().min_workers) {
        decision.held_launches[name] = {
            .is_paced = true,
            .reason = "the nodes for other work join first, so that it does not take this room"};
        continue;
      }
      if (following.contains(key)) {
        decision.held_launches[name] = {
            .reason = "smaller nodes get a head start, so that their work does not take this room"};
        continue;
      }
      if (needless.contains(key) && order.count > order.unpaced) {
        order.count = std::max(order.unpaced, order.count - needless.at(key));
        decision.held_launches[name] = {
            .reason = "the running nodes should start it before a new one could boot"};
      }
      orders.push_back(order);
    }
  }
  return orders;
}

// Divides the `allowance` of pending nodes among the orders. Those without accelerators go first,
// or plain tasks would occupy GPU nodes. Next, cheap nodes go before expensive ones, which are then
// chosen for the work that is really left. But where a limit may bind, the largest go first: a
// small node is the right size only for the work that it was planned for.
void ShareOut(const State& state, int64_t allowance, std::vector<Order>& orders) {
  std::vector<std::tuple<bool, double, double, size_t>> turns;
  for (size_t index = 0; index < orders.size(); ++index) {
    const OfferingRef& offering = orders[index].offering;
    const Resources resources = offering.HostResources();
    const double cpus = resources.Get("CPU").ToDouble() * offering.type().hosts_per_replica;
    if (state.plan.limit_may_bind) {
      turns.emplace_back(HasAccelerator(resources), -cpus, -resources.Get("memory").ToDouble(),
                         index);
    } else {
      turns.emplace_back(HasAccelerator(resources), offering.price_per_hour().value_or(0), 0,
                         index);
    }
    allowance -= orders[index].unpaced;
  }
  std::ranges::sort(turns);
  for (const auto& [accelerated, first_key, second_key, index] : turns) {
    Order& order = orders[index];
    const int64_t share = std::clamp<int64_t>(allowance, 0, order.count - order.unpaced);
    order.allowed = order.unpaced + share;
    allowance -= share;
  }
}

// Requests what the limits and the setup slots allow of the orders of one type.
std::optional<HeldLaunch> RequestOrders(Round& round, std::span<const Order> orders,
                                        int64_t pending_limit, Usage& usage, Inventory& inventory) {
  const State& state = round.state;
  const NodeType& type = orders.front().offering.type();
  const std::string& reason = state.plan.launch.at(type.name).reason;
  int64_t planned = 0;
  int64_t allowed = 0;
  for (const Order& order : orders) {
    planned += order.count;
    allowed += order.allowed;
  }
  const int64_t most = std::min(allowed, RoomInSetupQueue(state, type));
  int64_t requested = 0;
  for (const Order& order : orders) {
    const OfferingRef& offering = order.offering;
    const int64_t count =
        std::min({order.allowed, most - requested, RoomFor(state.policy, offering, usage)});
    if (count <= 0) continue;
    requested += count;
    usage.Add(offering.key(), count, offering.price_per_hour());
    RequestLaunch(round, offering, count,
                  count == planned ? reason
                                   : absl::StrCat(count, " of the ", planned, " planned",
                                                  reason.starts_with("for ") ? " " : ": ", reason),
                  inventory);
  }
  if (requested == planned) return std::nullopt;
  if (requested == allowed) {
    return HeldLaunch{.is_paced = true,
                      .reason = absl::StrCat("upscaling_speed allows ", pending_limit,
                                             " pending nodes at a time")};
  }
  if (requested == most) {
    return HeldLaunch{
        .reason = absl::StrCat("the head sets up ", state.settings.setup_slots,
                               " hosts at a time, and enough wait for a setup slot already")};
  }
  return HeldLaunch{.awaits_release = true,
                    .reason = "the limits leave no room until other machines are released"};
}

}  // namespace

void RequestPlannedLaunches(Round& round, Inventory& inventory, DemandHistory& history,
                            Decision& decision) {
  const State& state = round.state;
  const std::set<OfferingKey> following = OfferingsThatFollow(round, history);
  if (state.plan.launch.empty()) return;
  Usage usage = UsageOf(state);
  const int64_t limit = PendingLimit(round, usage);
  std::vector<Order> orders = OrdersNotHeld(round, usage, following, decision);
  ShareOut(state, limit - usage.pending, orders);
  for (auto first = orders.begin(), end = first; first != orders.end(); first = end) {
    const NodeType& type = first->offering.type();
    while (end != orders.end() && &end->offering.type() == &type) ++end;
    if (auto held = RequestOrders(round, {first, end}, limit, usage, inventory)) {
      decision.held_launches[type.name] = *std::move(held);
    }
  }
}

}  // namespace autoscaler::reconciler
