#include "absl/strings/str_cat.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

bool IsOlderThan(const View& view, absl::Duration age, absl::Time now) {
  return !view.asked_at || now - *view.asked_at > age;
}

std::string WhySnapshotIsUnusable(const State& state, absl::Time now) {
  const View& view = state.snapshot_view;
  if (!view.error.ok()) return std::string(view.error.message());
  if (IsOlderThan(view, state.settings.timing.snapshot_max_age, now)) {
    return "waiting for a fresh view of Ray's GCS";
  }
  return state.wrong_head;
}

std::string ListingFailure(const View& view) {
  return view.error.ok() ? "waiting for the provider to list the instances"
                         : absl::StrCat("cannot list the instances: ", view.error.message());
}

// The reason, if any, that blocks both launches and removals.
std::string CommonHold(const State& state, absl::Time now) {
  const Settings& settings = state.settings;
  const absl::Duration max_age =
      settings.timing.listing_max_age + 3 * settings.provider.listing_interval;
  if (IsOlderThan(state.listing_view, max_age, now)) return ListingFailure(state.listing_view);
  if (std::string doubt = WhySnapshotIsUnusable(state, now); !doubt.empty()) return doubt;
  if (state.awaits_type_facts) return "the provider has yet to describe the node types";
  return state.other_autoscaler;
}

std::string HoldOnLaunches(const State& state, absl::Time now) {
  if (std::string hold = CommonHold(state, now); !hold.empty()) return hold;
  if (!state.save_error.ok()) {
    return absl::StrCat("launches cannot be recorded: ", state.save_error.message());
  }
  if (AwaitsLostLaunches(state)) {
    return "the state file was lost; waiting until the provider lists any launch that it held";
  }
  return "";
}

std::string HoldOnRemovals(const State& state, absl::Time now) {
  if (!state.listing_view.error.ok()) return ListingFailure(state.listing_view);
  return CommonHold(state, now);
}

}  // namespace

bool UpdateView(Round& round, View& view, absl::Time asked_at, const absl::Status& status,
                absl::string_view source) {
  if (view.asked_at && asked_at < *view.asked_at) return false;
  if (status.code() != view.error.code()) {
    round.Emit({.kind = status.ok() ? EventKind::kRecovered : EventKind::kWarning,
                .message = status.ok() ? absl::StrCat(source, " answers again")
                                       : absl::StrCat("No node is removed until ", source,
                                                      " answers: ", status.message())});
  }
  view.error = status;
  if (status.ok()) view.asked_at = asked_at;
  return status.ok();
}

bool HasFreshSnapshot(const State& state, absl::Time now) {
  return WhySnapshotIsUnusable(state, now).empty();
}

bool AwaitsLostLaunches(const State& state) {
  return state.listing_view.asked_at.value_or(absl::InfinitePast()) < state.listing_complete_at;
}

bool MaySetUp(const State& state, absl::Time now) {
  return !state.settings.observe_only && HoldOnLaunches(state, now).empty();
}

std::string LaunchHold(const State& state, absl::Time now) {
  std::string hold = HoldOnLaunches(state, now);
  return hold.empty() && state.pause && !state.pause->removals_only ? kPausedHold : hold;
}

std::string RemovalGate(const State& state, absl::Time now) {
  std::string hold = HoldOnRemovals(state, now);
  return hold.empty() && state.settings.observe_only ? "this daemon only watches" : hold;
}

std::string RemovalHold(const State& state, absl::Time now) {
  std::string hold = HoldOnRemovals(state, now);
  return hold.empty() && state.pause ? kPausedHold : hold;
}

}  // namespace autoscaler::reconciler
