#include "daemon/notify/alerts.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "status/prices.h"
#include "status/summary.h"

namespace autoscaler::daemon {
namespace {

// Long enough for a restart of Ray, or for a file that is being saved.
constexpr absl::Duration kLastingTrouble = absl::Minutes(2);

bool IsFailure(EventKind kind) {
  return kind == EventKind::kLaunchFailed || kind == EventKind::kBootFailed ||
         kind == EventKind::kUpdateFailed || kind == EventKind::kVanished;
}

// Empty unless the budget holds something back or is exceeded.
std::string BudgetAlert(const status::Status& status) {
  for (const status::UnplacedStatus& unplaced : status.unplaced) {
    if (unplaced.cause != UnplacedCause::kBudget) continue;
    return absl::StrCat("The budget is reached, so ", unplaced.count, " x ", unplaced.shape,
                        " must wait: ", unplaced.reason);
  }
  const std::vector<std::string> problems = status::BudgetProblems(status);
  return problems.empty() ? "" : problems.front();
}

}  // namespace

void AlertFinder::AddFailures(const status::Status& status, std::vector<Alert>& alerts) {
  const absl::Time seen_before = seen_until_;
  const auto add = [&](const Event& event) {
    if (event.at <= seen_before) return;
    seen_until_ = std::max(seen_until_, event.at);
    alerts.push_back({absl::StrCat(Name(event.kind), " ", event.node_type), event.message});
  };
  // A burst of other events can push a failure out of `events`.
  for (const Event& event : status.failures) add(event);
  for (const Event& event : status.events) {
    if (IsFailure(event.kind)) add(event);
  }
}

std::vector<Alert> AlertFinder::Find(const status::Status& status, absl::Duration long_wait) {
  std::vector<Alert> alerts;
  // The loop is held, so the rest of the status is old.
  if (status.autostop && status.autostop->has_begun) return alerts;
  AddFailures(status, alerts);

  const absl::Time now = status.updated_at;
  const std::map<std::string, absl::Time> before = std::exchange(since_, {});
  const auto age_of = [&](const std::string& key) {
    const auto known = before.find(key);
    return now - (since_[key] = known == before.end() ? now : known->second);
  };
  const auto add_if_lasting = [&](const char* topic, const char* lead, const std::string& cause) {
    if (!cause.empty() && age_of(topic) >= std::min(long_wait, kLastingTrouble)) {
      alerts.push_back({topic, lead + cause});
    }
  };
  const std::string& hold = status.launch_hold.empty() ? status.removal_hold : status.launch_hold;
  add_if_lasting("hold", "The cluster cannot scale: ", hold == kPausedHold ? "" : hold);
  add_if_lasting("config", "An edit of the cluster file is refused: ", status.config_error);
  // A price that is still being looked up holds its type back for a moment.
  if (const std::string budget = BudgetAlert(status);
      !budget.empty() && age_of("budget") >= absl::Seconds(2)) {
    alerts.push_back({"budget", budget});
  }

  for (const status::NodeStatus& node : status.nodes) {
    if (node.state != Phase::kTerminating || now - node.since < absl::Minutes(10)) continue;
    alerts.push_back(
        {"termination", absl::StrCat(NodeTitle(node), " could not be removed for ",
                                     BriefDuration(now - node.since), ": ", node.reason)});
    break;
  }

  std::string wait;
  int64_t others = -1;
  for (const status::DemandStatus& entry : status.demand) {
    if (IsMetConstraint(entry)) continue;
    const absl::Duration age = age_of(absl::StrCat(Name(entry.kind), entry.id, entry.shape));
    if (age < long_wait || ++others > 0) continue;
    wait = absl::StrCat("Work has been waiting for ", BriefDuration(age), ": ", DemandTitle(entry),
                        entry.why.empty() ? "" : ": " + entry.why.back().text);
  }
  if (others > 0) absl::StrAppend(&wait, " (and ", others, " more; see `autoscaler why`)");
  if (!wait.empty()) alerts.push_back({"wait", wait});
  return alerts;
}

}  // namespace autoscaler::daemon
