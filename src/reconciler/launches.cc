#include "absl/strings/str_cat.h"
#include "autoscaler/provider_error.h"
#include "reconciler/round.h"
#include "reconciler/usage.h"

namespace autoscaler::reconciler {
namespace {

// After so many throttled or unanswered calls, the demand is free to move to another type.
constexpr int kMaxLaunchCalls = 4;

void NoticeRefusal(Round& round, const LaunchRecord& record, int64_t missing,
                   const absl::Status& error) {
  round.Tell({.kind = NoticeKind::kLaunchFailed,
              .node_type = record.node_type,
              .count = missing,
              .message = absl::StrCat("Could not launch ", missing, " ", record.node_type, " (",
                                      Name(KindOf(error)), "): ", error.message())});
  BackOffType(round, record.node_type, error, record.requested_at);
}

void NoticeFailedCall(Round& round, PendingLaunch& launch, const absl::Status& error) {
  const ErrorKind kind = KindOf(error);
  launch.attempts.Fail(round.now);
  launch.last_error = error;
  if (kind == ErrorKind::kOutcomeUnknown) launch.unknown_since = round.now;
  const bool may_pass = kind == ErrorKind::kOutcomeUnknown || kind == ErrorKind::kTransient;
  if (launch.record.abandoned || (may_pass && launch.attempts.failures < kMaxLaunchCalls)) return;
  launch.record.abandoned = true;
  if (launch.Outstanding() > 0) NoticeRefusal(round, launch.record, launch.Outstanding(), error);
}

// Whether nothing more can come of it.
bool IsSettled(const State& state, const PendingLaunch& launch) {
  if (launch.attempts.answer_due) return false;
  if (launch.Outstanding() == 0) return true;
  // Once some of its instances are known, the call has had its effect.
  if (!launch.record.abandoned && launch.seen.empty()) return false;
  if (!launch.unknown_since) return true;
  return state.listing_view.asked_at > *launch.unknown_since + state.settings.provider.listing_lag;
}

// Without the labels that were learned, which a new node is left to detect for itself.
NodeType TypeToLaunch(const State& state, const std::string& name) {
  NodeType type = *state.policy.FindType(name);
  if (const auto learned = state.learned.find(name); learned != state.learned.end()) {
    for (const auto& [key, value] : learned->second.labels) type.labels.erase(key);
  }
  return type;
}

bool MayCall(const Round& round, const PendingLaunch& launch) {
  const State& state = round.state;
  const bool is_saved = launch.saved_by != 0 && launch.saved_by <= state.last_good_save;
  // A listing may show what an unanswered call did, and spare the next.
  const bool has_looked =
      !launch.unknown_since || state.listing_view.asked_at > launch.unknown_since;
  return is_saved && has_looked && !launch.record.abandoned && launch.seen.empty() &&
         launch.attempts.IsDue(round.now);
}

}  // namespace

void RequestLaunch(Round& round, const std::string& node_type, int64_t count, std::string reason) {
  State& state = round.state;
  round.Tell({.kind = NoticeKind::kLaunch,
              .node_type = node_type,
              .count = count,
              .message = absl::StrCat("Launching ", count, " ", node_type, ": ", reason)});
  const std::string request_id = absl::StrCat(state.settings.run_id, "-", ++state.last_serial);
  state.launches[request_id].record = {
      .request_id = request_id,
      .node_type = node_type,
      .count = count,
      .requested_at = round.now,
      .reason = std::move(reason),
      .launched_as = LaunchedAsOf(*state.policy.FindType(node_type))};
  state.unsaved_changes = true;
}

void SendLaunches(Round& round) {
  State& state = round.state;
  for (auto& [id, launch] : state.launches) {
    if (!MayCall(round, launch)) continue;
    const LaunchRecord& record = launch.record;
    // The plan does not want all of it any more, or the cluster file has changed since.
    if (launch.needless_since || !IsCurrent(state, record.node_type, record.launched_as) ||
        !FitsLimits(state, launch)) {
      launch.record.abandoned = true;
      continue;
    }
    launch.attempts.answer_due = round.now + round.timing().provider_call;
    Tags tags = LaunchTags(state.settings.cluster_name, tag::kWorker, record.node_type, id);
    AddToTags(record.launched_as, tags);
    round.result.commands.emplace_back(Launch{{.request_id = id,
                                               .node_type = TypeToLaunch(state, record.node_type),
                                               .count = record.count,
                                               .tags = std::move(tags)}});
  }
}

void Apply(Round& round, LaunchFinished event) {
  State& state = round.state;
  const auto found = state.launches.find(event.request_id);
  // What a late answer reports, listings will show.
  if (found == state.launches.end()) return;
  PendingLaunch& launch = found->second;
  if (event.result.ok() && event.result->instances.empty()) {
    event.result = ProviderError(ErrorKind::kNoCapacity, "the provider launched nothing");
  }
  if (!event.result.ok()) {
    NoticeFailedCall(round, launch, event.result.status());
    return;
  }
  const int64_t missing = launch.record.count - std::ssize(event.result->instances);
  for (Instance& instance : event.result->instances) {
    if (!launch.seen.contains(instance.id)) Track(round, std::move(instance), &launch.record);
  }
  if (missing > 0 && !event.result->shortfall.ok()) {
    NoticeRefusal(round, launch.record, missing, event.result->shortfall);
  }
  state.launches.erase(found);
  state.unsaved_changes = true;
}

void SettleLaunches(Round& round) {
  State& state = round.state;
  for (auto& [id, launch] : state.launches) {
    if (launch.attempts.IsOverdue(round.now)) {
      NoticeFailedCall(round, launch, absl::DeadlineExceededError("the provider did not answer"));
    }
  }
  const auto settled = std::erase_if(
      state.launches, [&](const auto& entry) { return IsSettled(state, entry.second); });
  state.unsaved_changes = state.unsaved_changes || settled > 0;
}

}  // namespace autoscaler::reconciler
