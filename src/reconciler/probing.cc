#include <algorithm>
#include <tuple>

#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

// Whether a worker that will show the type's resources is already on its way.
bool IsBeingProbed(const State& state, const NodeType& type) {
  const auto is_probe = [&](const auto& record) {
    return record.node_type == type.name && record.launched_as.spec_hash == type.spec_hash;
  };
  return std::ranges::any_of(state.launches,
                             [&](const auto& entry) { return is_probe(entry.second.record); }) ||
         std::ranges::any_of(state.machines, [&](const auto& entry) {
           const Machine& machine = entry.second;
           return !machine.is_head && !machine.IsLeaving() && is_probe(machine.record);
         });
}

}  // namespace

void AddProbe(const State& state, Plan& plan) {
  if (std::ranges::find(plan.unplaced, UnplacedCause::kUnknownResources, &Unplaced::cause) ==
      plan.unplaced.end()) {
    return;
  }
  int64_t known = 0;
  int64_t probing = 0;
  const NodeType* next = nullptr;
  const auto rank = [](const NodeType& type) {
    return std::tuple(-type.priority, type.price_per_hour.value_or(0));
  };
  for (const NodeType& type : state.policy.node_types) {
    if (type.max_workers == 0) continue;
    if (type.HasKnownResources()) {
      known += type.resources.empty() ? 1 : 0;
    } else if (plan.launch.contains(type.name) || IsBeingProbed(state, type)) {
      ++probing;
    } else if (!state.fleet.unavailable_types.contains(type.name) &&
               (next == nullptr || rank(type) < rank(*next))) {
      next = &type;
    }
  }
  // The first probe may be all that is needed; each that was not allows one more at a time.
  if (next == nullptr || probing > known) return;
  plan.launch[next->name] = {
      .count = 1, .unpaced = 1, .reason = "demand is unmet, and a first node will show its size"};
}

}  // namespace autoscaler::reconciler
