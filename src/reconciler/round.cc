#include "reconciler/round.h"

#include "absl/strings/str_cat.h"

namespace autoscaler::reconciler {

void Round::Emit(Event event) {
  event.at = now;
  result.events.push_back(std::move(event));
}

void Round::Emit(EventKind kind, const Node& node, absl::string_view subject,
                 absl::string_view reason) {
  const InstanceRecord& record = node.record;
  Emit({.kind = kind,
        .node_type = record.node_type,
        .instance_id = record.id,
        .message = absl::StrCat(subject, " ", record.id, " (", record.node_type, "): ", reason),
        .offering = record.launched_as.offering});
}

void Round::Enter(Node& node, Phase phase) {
  node.record.phase = phase;
  node.record.phase_since = now;
  node.unhealthy_since.reset();
  node.record.held_by_breaker = false;
  node.unwanted_since.reset();
  needs_save = true;
}

}  // namespace autoscaler::reconciler
