#include <algorithm>
#include <cmath>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "model/resource_kinds.h"
#include "reconciler/round.h"
#include "reconciler/usage.h"

namespace autoscaler::reconciler {
namespace {

// Ray's documented floor under `upscaling_speed`.
constexpr int64_t kAlwaysAllowedPending = 5;

int64_t PendingLimit(const Policy& policy, const Usage& usage) {
  constexpr double kBeyondAnyCluster = 1e15;
  const double scaled = std::ceil(policy.upscaling_speed * static_cast<double>(usage.running));
  return std::max(kAlwaysAllowedPending, static_cast<int64_t>(std::min(scaled, kBeyondAnyCluster)));
}

// Ray fills whatever joins first with whatever is queued. So types without accelerators go first,
// or plain tasks would squat on GPU nodes; and cheap ones go before dear ones, which are then
// chosen for what is really left.
std::map<std::string, int64_t> ShareOut(const State& state, int64_t allowance) {
  std::vector<std::tuple<bool, double, std::string>> order;
  for (const auto& [name, target] : state.plan.launch) {
    const Resources resources = state.policy.FindType(name)->HostResources();
    order.emplace_back(HasAccelerator(resources),
                       state.policy.FindType(name)->price_per_hour.value_or(0), name);
  }
  std::ranges::sort(order);
  std::map<std::string, int64_t> shares;
  for (const auto& [accelerated, price, name] : order) {
    const LaunchTarget& target = state.plan.launch.at(name);
    shares[name] = std::min(target.count - target.unpaced, allowance);
    allowance -= shares[name];
  }
  return shares;
}

}  // namespace

void RequestPlannedLaunches(Round& round) {
  State& state = round.state;
  if (state.plan.launch.empty()) return;
  Usage usage = UsageOf(state);
  const int64_t limit = PendingLimit(state.policy, usage);
  int64_t allowance = limit - usage.pending;
  for (const auto& [name, target] : state.plan.launch) allowance -= target.unpaced;
  const auto shares = ShareOut(state, std::max<int64_t>(0, allowance));

  for (const auto& [name, target] : state.plan.launch) {
    const int64_t paced = target.unpaced + shares.at(name);
    const NodeType& type = *state.policy.FindType(name);
    const int64_t allowed = std::min(paced, RoomFor(state.policy, type, usage));
    const int64_t count = std::min(allowed, RoomInSetupQueue(state, type));
    if (count < allowed) {
      state.held_launches[name] = {
          .reason = absl::StrCat("the head sets up ", state.settings.setup_slots,
                                 " hosts at a time, and enough wait for a setup slot already")};
    } else if (count < paced) {
      state.held_launches[name] = {
          .reason = "the limits leave no room until other machines are released"};
    } else if (count < target.count) {
      state.held_launches[name] = {
          .is_paced = true,
          .reason = absl::StrCat("upscaling_speed allows ", limit, " pending nodes at a time")};
    }
    if (count == 0) continue;
    usage.Add(name, count, state.policy.FindType(name)->price_per_hour);
    RequestLaunch(round, name, count,
                  count == target.count
                      ? target.reason
                      : absl::StrCat(count, " of the ", target.count, " planned ", target.reason));
  }
}

}  // namespace autoscaler::reconciler
