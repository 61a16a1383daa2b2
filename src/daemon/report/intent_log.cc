#include "daemon/report/intent_log.h"

#include <spdlog/spdlog.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/report/replacement_report.h"
#include "status/waste.h"

namespace autoscaler::daemon {

void IntentLog::Update(const reconciler::State& state) {
  const Plan& plan = state.plan;
  const std::vector<status::ReplacementStatus> replacements = ReplacementsOf(state);
  const std::string cordoned = absl::StrJoin(CordonedNodes(state), ", ");
  // Reasons hold running timers, so they are not compared.
  std::string intent = cordoned;
  for (const auto& one : replacements) {
    absl::StrAppend(&intent, one.obstacle.empty() ? "!" : "?", one.description);
  }
  for (const auto& [type, target] : plan.launch) absl::StrAppend(&intent, "+", target.count, type);
  for (const Removal& removal : plan.terminate) absl::StrAppend(&intent, "-", removal.instance_id);
  if (intent == last_intent_) return;
  if (intent.empty()) spdlog::info("Would change nothing");
  for (const auto& [type, target] : plan.launch) {
    spdlog::info("Would launch {} {}: {}", target.count, type, target.reason);
  }
  for (const Removal& removal : plan.terminate) {
    spdlog::info("Would remove {}: {}", removal.instance_id, removal.reason);
  }
  if (!cordoned.empty()) spdlog::info("Would keep new work off {}", cordoned);
  for (const auto& one : replacements) {
    spdlog::info("{}{}", status::ReplacementTitle(one),
                 one.obstacle.empty() ? "" : "; " + one.obstacle);
  }
  last_intent_ = std::move(intent);
}

}  // namespace autoscaler::daemon
