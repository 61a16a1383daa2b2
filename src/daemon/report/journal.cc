#include "daemon/report/journal.h"

#include <spdlog/spdlog.h>

#include "absl/strings/str_cat.h"
#include "daemon/report/logging.h"
#include "status/status_json.h"
#include "support/json.h"

namespace autoscaler::daemon {

Journal::Journal(const std::optional<std::filesystem::path>& event_file)
    : event_log_(MakeLineLog(event_file)) {}

void Journal::Record(const Event& event) {
  constexpr size_t kEventsKept = 50;
  spdlog::log(IsTrouble(event.kind) ? spdlog::level::warn : spdlog::level::info, "{}",
              event.message);
  recent_.push_back(event);
  event_log_->info("{}", ToJson(status::ToValue(event)));
  if (recent_.size() > kEventsKept) recent_.pop_front();
}

std::vector<Event> Journal::NewlyInfeasible(const reconciler::State& state, absl::Time now) {
  std::erase_if(infeasible_,
                [&](const auto& entry) { return now - entry.second > absl::Minutes(1); });
  std::vector<Event> warnings;
  for (const Unplaced& unplaced : state.plan.unplaced) {
    if (unplaced.cause != UnplacedCause::kInfeasible) continue;
    if (!infeasible_.insert_or_assign(unplaced.shape, now).second) continue;
    warnings.push_back({.at = now,
                        .kind = EventKind::kWarning,
                        .count = unplaced.count,
                        .message = absl::StrCat("Cannot serve ", unplaced.shape.ToString(), ": ",
                                                unplaced.reason)});
  }
  return warnings;
}

}  // namespace autoscaler::daemon
