#include "reconciler/reconciler.h"

#include <algorithm>

#include "reconciler/long_waits.h"
#include "reconciler/node_groups.h"
#include "reconciler/passes.h"
#include "reconciler/time_limits.h"

namespace autoscaler::reconciler {
namespace {

void KeepFailures(const std::vector<Event>& events, std::deque<Event>& failures) {
  constexpr size_t kFailuresKept = 20;
  for (const Event& event : events) {
    if (event.kind == EventKind::kLaunchFailed || event.kind == EventKind::kBootFailed ||
        event.kind == EventKind::kUpdateFailed) {
      failures.push_back(event);
    }
    if (failures.size() > kFailuresKept) failures.pop_front();
  }
}

// Hands each pass the parts of the state that it may change.
struct Passes {
  Passes(State& whole, absl::Time now) : state(whole), round{whole, now} {}

  void operator()(PolicyLoaded& input) { Apply(round, std::move(input), state); }
  void operator()(EditConfirmed& input) { Apply(round, input, edit_hold); }
  void operator()(ControlsChanged& input) { orders.controls = std::move(input.controls); }
  void operator()(WallClockSet& input) { config.wall_clock_offset = input.offset; }
  void operator()(SnapshotTaken& input) {
    unplanned = Apply(round, std::move(input), views, decision, background);
  }
  // A plan is adopted only once the other inputs have been applied.
  void operator()(PlanFinished& input) {
    if (!state.planning_since || input.copy->planning_since != state.planning_since) return;
    background.planning_since.reset();
    finished_plan = std::move(input);
  }
  // A survey waits until the raylets of this Step's snapshot have been matched.
  void operator()(SurveyTaken& input) { surveys.push_back(std::move(input)); }
  void operator()(ListingTaken& input) {
    Apply(round, std::move(input), views.listing_view, inventory, backoffs);
  }
  void operator()(SaveFinished& input) { Apply(round, std::move(input), saves); }
  void operator()(SaveLost& /*input*/) { round.needs_save = true; }
  void operator()(LaunchFinished& input) { Apply(round, std::move(input), inventory, backoffs); }
  void operator()(SetupFinished& input) { Apply(round, std::move(input), inventory); }
  void operator()(DrainFinished& input) { Apply(round, std::move(input), inventory); }
  void operator()(RestartFinished& input) { Apply(round, input, consolidating.evacuation); }
  void operator()(TerminateFinished& input) { Apply(round, input, inventory); }

  bool MayLaunch() const {
    return !state.settings.observe_only && LaunchHold(state, round.now).empty();
  }

  // Needs a fresh snapshot whose raylets have been matched.
  void Decide() {
    const bool may_remove = RemovalGate(state, round.now).empty();
    // A pause leaves only what the cloud or the operator has asked for.
    const bool may_choose = may_remove && !state.pause;
    RecordJoins(round, inventory, backoffs);
    NoteLongWaits(round, inventory, backoffs);
    CheckHealth(round, inventory);
    NoteSurvivors(round, backoffs);
    LearnResources(round, inventory, config);
    NoteUsage(round, inventory, consolidating);
    for (SurveyTaken& survey : surveys) Apply(round, std::move(survey), inventory, consolidating);
    if (may_remove) {
      HeedInterruptions(round, inventory, backoffs);
      if (may_choose) GiveUpOnFailedBoots(round, inventory, backoffs);
      DisruptUnhealthy(round, inventory, backoffs);
    }

    if (!state.plans_in_background) {
      TrimRequestOfRayData(state.policy, views.snapshot);
      MakeRoundPlan(round, /*supposed=*/{}, history, decision);
      ActOnPlan(may_choose);
    } else if (finished_plan && AdoptPlan(round, *finished_plan, views, history, decision)) {
      ActOnPlan(may_choose && state.doubt_of_plan.empty());
    }
    DrainAsOrdered(round, inventory);
    if (may_choose) {
      Evacuate(round, inventory, consolidating.evacuation);
    } else if (auto& batch = consolidating.evacuation.batch; batch && !batch->sent_at) {
      // Its wait for the cordons would run out during the hold.
      batch.reset();
    }
    if (may_remove) {
      AdvanceDrains(round, inventory);
      SendTerminations(round, inventory);
    }
    if (MayLaunch()) SendLaunches(round, inventory);
    if (MaySetUp(state, round.now)) StartSetups(round, inventory);
    ChooseCordons(round, inventory, consolidating);
    if (unplanned) BeginBackgroundPlan(round, *std::move(unplanned), state);
  }

  void ActOnPlan(bool may_choose) {
    TrackWaitingShapes(round, history);
    WatchQueues(round, history);
    WatchLanding(round, history.landing);
    RetryFullSize(round, config, history.landing);
    MarkUnwanted(round, inventory);
    AnnounceHeldEdit(round, edit_hold);

    // Launches come first, since a disruption may have to wait for them.
    if (MayLaunch()) RequestPlannedLaunches(round, inventory, history, decision);
    DisruptUnwanted(round, inventory);
    DisruptExpiring(round, inventory);
    if (may_choose) AdvanceReplacements(round, inventory, consolidating);
    if (IsSearchDue(round)) {
      ProposeReplacements(round, consolidating);
      if (may_choose && MayLaunch()) BeginReplacements(round, inventory, consolidating);
    }
  }

  State& state;
  Round round;
  ConfigState& config = state;
  Views& views = state;
  Inventory& inventory = state;
  Backoffs& backoffs = state;
  EditHold& edit_hold = state;
  DemandHistory& history = state;
  Decision& decision = state;
  BackgroundPlanning& background = state;
  Consolidating& consolidating = state;
  OperatorOrders& orders = state;
  Saves& saves = state;
  std::vector<SurveyTaken> surveys;
  // The demand of this Step's snapshot, if it is to be planned in the background.
  std::optional<Demand> unplanned;
  std::optional<PlanFinished> finished_plan;
};

// An answer that only confirms a command changes no plan, and a large cluster gives many of them.
bool OnlyConfirms(const Input& input) {
  if (const auto* drained = std::get_if<DrainFinished>(&input)) {
    return drained->reply.ok() && drained->reply->accepted;
  }
  return std::holds_alternative<SaveFinished>(input) || std::holds_alternative<SaveLost>(input) ||
         std::holds_alternative<TerminateFinished>(input);
}

bool HasMachinesInFlux(const State& state) {
  return !state.launches.empty() || std::ranges::any_of(state.nodes, [](const auto& entry) {
    const Node& node = entry.second;
    return node.record.phase != Phase::kRunning || node.unhealthy_since;
  });
}

}  // namespace

Reconciler::Reconciler(Settings settings, PolicyLoaded config, std::optional<Records> records,
                       absl::Time now) {
  state_.settings = std::move(settings);
  if (records) {
    Restore(state_, *std::move(records), now);
  } else {
    state_.records_were_lost = true;
    state_.listing_complete_at = now + state_.settings.provider.listing_lag;
  }
  Passes(state_, now)(config);
  awaits_listing_ = HasMachinesInFlux(state_);
}

StepResult Reconciler::Step(std::vector<Input> inputs, absl::Time now) {
  Passes passes(state_, now);
  Round& round = passes.round;
  NoteGap(round, passes.inventory);
  const bool plan_stands = !inputs.empty() && std::ranges::all_of(inputs, OnlyConfirms);
  for (Input& input : inputs) std::visit(passes, input);
  FollowPause(round, passes.orders);
  FollowSchedules(round, passes.config);
  SettleLaunches(round, passes.inventory, passes.backoffs);
  if (!plan_stands) {
    MatchRaylets(round, passes.views, passes.inventory);
    if (state_.listing_view.asked_at && HasFreshSnapshot(state_, now)) passes.Decide();
  } else if (passes.MayLaunch()) {
    SendLaunches(round, passes.inventory);
  }
  if (!state_.settings.observe_only) SaveIfChanged(round, passes.saves, passes.inventory);
  KeepFailures(round.result.events, state_.failures);
  awaits_listing_ = HasMachinesInFlux(state_);
  return std::move(round.result);
}

void Replan(State& state, const Fleet& supposed, std::optional<PolicyLoaded> config,
            absl::Time now) {
  Passes passes(state, now);
  if (config) {
    passes(*config);
    Apply(passes.round, EditConfirmed{}, passes.edit_hold);
    state.edited_at.clear();
    FollowSchedules(passes.round, passes.config);
  }
  MakeRoundPlan(passes.round, supposed, passes.history, passes.decision);
  ProposeReplacements(passes.round, passes.consolidating);
}

}  // namespace autoscaler::reconciler
