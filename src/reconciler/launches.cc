#include "absl/strings/str_cat.h"
#include "autoscaler/provider_error.h"
#include "model/error_kinds.h"
#include "reconciler/passes.h"
#include "reconciler/usage.h"

namespace autoscaler::reconciler {
namespace {

// After this many throttled or unanswered calls a launch is abandoned, and its offering backs off.
constexpr int kMaxLaunchCalls = 4;

void RecordRefusal(Round& round, const LaunchRecord& record, int64_t missing,
                   const absl::Status& error, Backoffs& backoffs) {
  round.Emit({.kind = EventKind::kLaunchFailed,
              .node_type = record.node_type,
              .count = missing,
              .message = absl::StrCat("Could not launch ", missing, " ", record.Key().Name(), " (",
                                      Name(KindOf(error)), "): ", error.message()),
              .offering = record.launched_as.offering});
  StartBackoff(round, record.Key(), error, record.requested_at, backoffs);
}

void RecordFailedCall(Round& round, PendingLaunch& launch, const absl::Status& error,
                      Backoffs& backoffs) {
  const ErrorKind kind = KindOf(error);
  launch.attempts.Fail(round.now);
  launch.last_error = error;
  if (kind == ErrorKind::kOutcomeUnknown) launch.unknown_since = round.now;
  const bool will_retry = IsRetryable(error) && launch.attempts.failures < kMaxLaunchCalls;
  if (launch.record.abandoned || will_retry) return;
  launch.record.abandoned = true;
  if (launch.Outstanding() > 0) {
    RecordRefusal(round, launch.record, launch.Outstanding(), error, backoffs);
  }
}

// Whether the launch can produce no more instances, so that its record may be dropped.
bool IsSettled(const State& state, const PendingLaunch& launch) {
  if (launch.attempts.answer_due) return false;
  if (launch.Outstanding() == 0) return true;
  // Once some of its instances are known, the call has had its effect.
  if (!launch.record.abandoned && launch.seen.empty()) return false;
  if (!launch.unknown_since) return true;
  return state.listing_view.asked_at > *launch.unknown_since + state.settings.provider.listing_lag;
}

// Without the labels that were learned, which a new node is left to detect for itself.
NodeType TypeToLaunch(const State& state, const OfferingKey& key) {
  NodeType type = FindOffering(state.policy, key)->AsLaunched();
  if (const auto learned = state.learned.find(key); learned != state.learned.end()) {
    for (const auto& [name, value] : learned->second.labels) type.labels.erase(name);
  }
  return type;
}

bool MayCall(const Round& round, const PendingLaunch& launch) {
  const State& state = round.state;
  const bool is_saved = launch.saved_by != 0 && launch.saved_by <= state.last_good_save;
  // After a call with an unknown outcome, list before retrying: the instances may exist already.
  const bool has_looked =
      !launch.unknown_since || state.listing_view.asked_at > launch.unknown_since;
  return is_saved && has_looked && !launch.record.abandoned && launch.seen.empty() &&
         launch.attempts.IsDue(round.now);
}

}  // namespace

std::string RequestLaunch(Round& round, const OfferingRef& offering, int64_t count,
                          std::string reason, Inventory& inventory) {
  round.Emit({.kind = EventKind::kLaunch,
              .node_type = offering.type().name,
              .count = count,
              .message = absl::StrCat("Launching ", count, " ", offering.Name(), ": ", reason),
              .offering = offering.id()});
  std::string request_id = absl::StrCat(round.state.settings.run_id, "-", ++inventory.last_serial);
  inventory.launches[request_id].record = {.request_id = request_id,
                                           .node_type = offering.type().name,
                                           .count = count,
                                           .requested_at = round.now,
                                           .reason = std::move(reason),
                                           .launched_as = LaunchedAsOf(offering)};
  round.needs_save = true;
  return request_id;
}

void SendLaunches(Round& round, Inventory& inventory) {
  const State& state = round.state;
  for (auto& [id, launch] : inventory.launches) {
    if (!MayCall(round, launch)) continue;
    const LaunchRecord& record = launch.record;
    // The plan does not want all of it any more, or the cluster file has changed since.
    if (launch.unwanted_since || !IsCurrent(state, record.node_type, record.launched_as) ||
        !FitsLimits(state, launch)) {
      launch.record.abandoned = true;
      continue;
    }
    launch.attempts.answer_due = round.now + round.timing().provider_call;
    Tags tags = LaunchTags(state.settings.cluster_name, tag::kWorker, record.node_type, id);
    AddToTags(record.launched_as, tags);
    const Offering* chosen = FindOffering(state.policy, record.Key())->family_offering();
    round.result.commands.emplace_back(
        Launch{{.request_id = id,
                .node_type = TypeToLaunch(state, record.Key()),
                .count = record.count,
                .tags = std::move(tags),
                .offering = chosen ? std::optional(*chosen) : std::nullopt}});
  }
}

void Apply(Round& round, LaunchFinished input, Inventory& inventory, Backoffs& backoffs) {
  const auto found = inventory.launches.find(input.request_id);
  // The answer came after the launch was settled. Listings will show its instances.
  if (found == inventory.launches.end()) return;
  PendingLaunch& launch = found->second;
  if (input.result.ok() && input.result->instances.empty()) {
    input.result = ProviderError(ErrorKind::kNoCapacity, "the provider launched nothing");
  }
  if (!input.result.ok()) {
    RecordFailedCall(round, launch, input.result.status(), backoffs);
    return;
  }
  const int64_t missing = launch.record.count - std::ssize(input.result->instances);
  for (Instance& instance : input.result->instances) {
    if (!launch.seen.contains(instance.id)) {
      Track(round, std::move(instance), &launch.record, inventory);
    }
  }
  NoteCapacity(round, launch.record.Key(), backoffs);
  if (missing > 0 && !input.result->shortfall.ok()) {
    RecordRefusal(round, launch.record, missing, input.result->shortfall, backoffs);
  }
  inventory.launches.erase(found);
  round.needs_save = true;
}

void SettleLaunches(Round& round, Inventory& inventory, Backoffs& backoffs) {
  const State& state = round.state;
  for (auto& [id, launch] : inventory.launches) {
    if (launch.attempts.IsOverdue(round.now)) {
      RecordFailedCall(round, launch, absl::DeadlineExceededError("the provider did not answer"),
                       backoffs);
    }
  }
  const auto settled = std::erase_if(
      inventory.launches, [&](const auto& entry) { return IsSettled(state, entry.second); });
  round.needs_save |= settled > 0;
}

}  // namespace autoscaler::reconciler
