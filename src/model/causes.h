#pragma once

#include "absl/strings/string_view.h"
#include "autoscaler/plan.h"
#include "autoscaler/policy.h"

namespace autoscaler {

// The rules for removing a node, which depend on the cause.
struct RemovalRules {
  // In the state file, `plan --json` and `status --json`.
  absl::string_view name;
  // The node still works, so its removal can wait or be called off.
  bool is_voluntary = false;
  // Busy nodes are removed too, within the disruption budget. Otherwise a voluntary removal takes
  // only idle nodes.
  bool counts_toward_budget = false;
  // The cause is a config edit, so running work is not ended until the edit has stood for a while.
  bool waits_for_edit = false;
  // The node's work is never ended: a busy node is drained with no deadline, and its actors moved.
  bool is_replacement = false;
  // A busy node goes at once, however many do. It takes no new work, and what runs there may
  // finish, drivers and placement groups included, unless the disruption has a deadline.
  bool lets_work_finish = false;
  // The node goes even while the operator has paused removals.
  bool ignores_pause = false;
  // What the user can do about it. Empty if nothing is wrong.
  absl::string_view advice;
};

RemovalRules RulesOf(RemovalCause cause);

// The names in `plan --json`. `status --json` also uses those of RemovalCause and UnplacedCause.
inline absl::string_view Name(RemovalCause cause) { return RulesOf(cause).name; }
absl::string_view Name(UnplacedCause cause);
absl::string_view Name(KeepCause cause);
absl::string_view Name(DemandKind kind);
// As in the cluster file.
absl::string_view Name(Consolidation consolidation);

}  // namespace autoscaler
