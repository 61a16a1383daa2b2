#include "reconciler/reconciler.h"

#include <algorithm>

#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

void AddSpend(Round& round) {
  State& state = round.state;
  if (state.last_step_at && round.now > *state.last_step_at) {
    state.spend += state.PricePerHour() * absl::ToDoubleHours(round.now - *state.last_step_at);
  }
  state.last_step_at = round.now;
}

// An answer that only confirms a command changes no plan, and a large cluster gives many of them.
bool OnlyConfirms(const Event& event) {
  if (const auto* drained = std::get_if<DrainFinished>(&event)) {
    return drained->reply.ok() && drained->reply->accepted;
  }
  return std::holds_alternative<SaveFinished>(event) ||
         std::holds_alternative<TerminateFinished>(event);
}

bool MayLaunch(const Round& round) {
  return !round.state.settings.observe_only && LaunchHold(round.state, round.now).empty();
}

void Decide(Round& round) {
  NoticeJoins(round);
  CheckHealth(round);
  NoteSurvivors(round);
  LearnResources(round);

  const bool may_remove =
      !round.state.settings.observe_only && RemovalHold(round.state, round.now).empty();
  if (may_remove) {
    GiveUpOnFailedBoots(round);
    RemoveUnhealthy(round);
  }

  MakeRoundPlan(round);
  TrackWaitingShapes(round);
  WatchLanding(round);
  DoubtOldShortfalls(round);
  NoteWhatIsNeedless(round);
  AnnounceHeldEdit(round);

  // Nothing is drained or terminated except from here.
  if (may_remove) {
    StartPlannedRemovals(round);
    AdvanceDrains(round);
    SendTerminations(round);
  }
  if (MayLaunch(round)) {
    RequestPlannedLaunches(round);
    SendLaunches(round);
    StartSetUps(round);
  }
}

}  // namespace

Reconciler::Reconciler(Settings settings, Policy policy, std::optional<Records> records,
                       absl::Time now)
    : state_{.settings = std::move(settings)} {
  if (records) {
    Restore(state_, *std::move(records), now);
  } else {
    state_.records_were_lost = true;
    state_.listing_complete_at = now + state_.settings.provider.listing_lag;
  }
  Round round{state_, now};
  Apply(round, PolicyLoaded{std::move(policy)});
}

StepResult Reconciler::Step(std::vector<Event> events, absl::Time now) {
  Round round{state_, now};
  AddSpend(round);
  const bool plan_stands = !events.empty() && std::ranges::all_of(events, OnlyConfirms);
  for (Event& event : events) {
    std::visit([&](auto& happened) { Apply(round, std::move(happened)); }, event);
  }
  SettleLaunches(round);
  if (!plan_stands) {
    MatchRaylets(round);
    if (state_.listing_view.asked_at && HasFreshSnapshot(state_, now)) Decide(round);
  } else if (MayLaunch(round)) {
    SendLaunches(round);
  }
  if (!state_.settings.observe_only) SaveIfChanged(round);
  return std::move(round.result);
}

bool Reconciler::AwaitsListing() const {
  return !state_.launches.empty() || std::ranges::any_of(state_.machines, [](const auto& entry) {
    const Machine& machine = entry.second;
    return machine.record.phase != Phase::kRunning || machine.unhealthy_since;
  });
}

}  // namespace autoscaler::reconciler
