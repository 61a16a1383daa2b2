#pragma once

#include "absl/strings/string_view.h"
#include "autoscaler/plan.h"

namespace autoscaler {

// How a node is taken out for one cause.
struct RemovalRules {
  // In the state file, `plan --json` and `status --json`.
  absl::string_view name;
  // The node still works, so its removal can wait or be called off.
  bool is_voluntary = false;
  // Busy nodes go too, within the budget of disruptions. Otherwise a voluntary removal takes only
  // nodes that are idle.
  bool counts_toward_budget = false;
  // The cause is an edit of the config, which must stand for a while before it ends work.
  bool waits_for_edit = false;
  // What the user can do about it. Empty if nothing is wrong.
  absl::string_view advice;
};

RemovalRules RulesOf(RemovalCause cause);

// The words of `plan --json`; the first two are also those of `status --json`.
inline absl::string_view Name(RemovalCause cause) { return RulesOf(cause).name; }
absl::string_view Name(UnplacedCause cause);
absl::string_view Name(KeepCause cause);
absl::string_view Name(DemandKind kind);

}  // namespace autoscaler
