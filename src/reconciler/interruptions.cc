// The cloud's notices that it will take a machine.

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
  std::erase_if(backoffs.avoided,
                [&](const auto& entry) { return round.now >= entry.second.until; });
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
    if (state.policy.FindType(record.node_type) != nullptr) {
      backoffs.avoided[record.Key()] = {.until = round.now + kAvoidedFor,
                                        .reason = "a node of it was interrupted"};
    }
    NoteReclaim(round, node, backoffs);
    if (record.phase != Phase::kDraining) {
      Disrupt(round, {RemovalCause::kPreempted, notice->reason, {&node}});
      continue;
    }
    record.cause = RemovalCause::kPreempted;
    record.reason = notice->reason;
    round.Enter(node, Phase::kDraining);
  }
}

}  // namespace autoscaler::reconciler
