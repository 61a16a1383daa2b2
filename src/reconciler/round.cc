#include "reconciler/round.h"

#include "absl/strings/str_cat.h"

namespace autoscaler::reconciler {

void Round::Tell(Notice notice) {
  constexpr size_t kFailuresKept = 20;
  notice.at = now;
  if (notice.kind == NoticeKind::kLaunchFailed || notice.kind == NoticeKind::kBootFailed ||
      notice.kind == NoticeKind::kUpdateFailed) {
    state.failures.push_back(notice);
    if (state.failures.size() > kFailuresKept) state.failures.pop_front();
  }
  result.notices.push_back(std::move(notice));
}

void Round::Tell(NoticeKind kind, const Machine& machine, absl::string_view subject,
                 absl::string_view reason) {
  const InstanceRecord& record = machine.record;
  Tell({.kind = kind,
        .node_type = record.node_type,
        .instance_id = record.id,
        .message = absl::StrCat(subject, " ", record.id, " (", record.node_type, "): ", reason)});
}

void Round::Enter(Machine& machine, Phase phase) {
  machine.record.phase = phase;
  machine.record.phase_since = now;
  machine.unhealthy_since.reset();
  machine.record.held_by_breaker = false;
  machine.needless_since.reset();
  state.unsaved_changes = true;
}

}  // namespace autoscaler::reconciler
