// The cloud's notices that it will take a machine.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// Until a notice is this near, its node is replaced as an outdated one is.
constexpr absl::Duration kDrainAhead = absl::Minutes(5);
constexpr absl::Duration kAvoidedFor = absl::Minutes(10);

}  // namespace

void HeedInterruptions(Round& round, Inventory& inventory, Backoffs& backoffs) {
  const State& state = round.state;
  std::erase_if(backoffs.avoided_until,
                [&](const auto& entry) { return round.now >= entry.second; });
  for (auto& [id, node] : inventory.nodes) {
    InstanceRecord& record = node.record;
    const std::optional<Interruption>& notice = node.instance.interruption;
    if (!notice || notice->at - round.now > kDrainAhead || node.is_head ||
        record.phase == Phase::kTerminating || record.cause == RemovalCause::kPreempted) {
      continue;
    }
    const std::string reason =
        notice->at > round.now
            ? absl::StrCat(notice->reason, " in ", BriefDuration(notice->at - round.now))
            : notice->reason;
    round.Emit(EventKind::kInterruption, node, "Losing", reason);
    const NodeType* type = state.policy.FindType(record.node_type);
    if (type != nullptr) backoffs.avoided_until[record.Key()] = round.now + kAvoidedFor;
    if (record.phase != Phase::kDraining) {
      Disrupt(round, {RemovalCause::kPreempted, notice->reason, {&node}});
      continue;
    }
    record.cause = RemovalCause::kPreempted;
    record.reason = notice->reason;
    round.Enter(node, Phase::kDraining);
  }
}

std::vector<OfferingKey> AvoidInterruptedOfferings(const State& state, absl::Time now,
                                                   Fleet& fleet) {
  std::vector<OfferingKey> avoided;
  for (const auto& [offering, until] : state.avoided_until) {
    const NodeType* type = state.policy.FindType(offering.node_type);
    if (type == nullptr || now >= until) continue;
    const auto staying = std::ranges::count_if(fleet.replicas, [&](const Replica& replica) {
      return replica.node_type == type->name && !replica.is_head &&
             replica.state != ReplicaState::kLeaving;
    });
    if (staying >= type->min_workers &&
        fleet.unavailable_offerings.emplace(offering, "a node of it was interrupted").second) {
      avoided.push_back(offering);
    }
  }
  return avoided;
}

}  // namespace autoscaler::reconciler
