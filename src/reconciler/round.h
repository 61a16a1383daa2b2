#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "reconciler/reconciler.h"

// The parts of a Step. Each group is defined in the file that its comment names.
namespace autoscaler::reconciler {

struct Round {
  State& state;
  const absl::Time now;
  StepResult result;

  const Timing& timing() const { return state.settings.timing; }
  void Tell(Notice notice);
  // "SUBJECT ID (TYPE): REASON"
  void Tell(NoticeKind kind, const Machine& machine, absl::string_view subject,
            absl::string_view reason);
  void Enter(Machine& machine, Phase phase);
};

// views.cc: whether the GCS and the provider can be believed.
// Records the outcome of a call. False if its answer is of no use.
bool UpdateView(Round& round, View& view, absl::Time asked_at, const absl::Status& status,
                absl::string_view source);
bool HasFreshSnapshot(const State& state, absl::Time now);
// Whether the records were lost, and a launch that they held may not be listed yet.
bool AwaitsLostLaunches(const State& state);

// saving.cc
void Restore(State& state, Records records, absl::Time now);
void Apply(Round& round, SaveFinished event);
void SaveIfChanged(Round& round);

// listing.cc: which instances exist.
void Apply(Round& round, ListingTaken event);
// Starts a record for the instance, or a new life if its id is being reused.
Machine& Track(Round& round, Instance instance, const LaunchRecord* launch);

// raylets.cc: which raylets belong to which instance.
void Apply(Round& round, SnapshotTaken event);
void MatchRaylets(Round& round);
// Whether it is draining and holds nothing any more.
bool HasDrained(const RayNode& node);
// A raylet is matched by its host's id or address, which only a listing of the running machine
// gives. Until one has been taken, a raylet that matches nothing may be this machine's.
bool MayHaveUnclaimedRaylet(const State& state, const Machine& machine);
// Whether another autoscaler started Ray on it, perhaps under an address that we do not know.
bool MayHaveAnonymousRaylet(const State& state, const Machine& machine);
int HostCount(const State& state, const Machine& machine);

// booting.cc
void Apply(Round& round, SetupFinished event);
void NoticeJoins(Round& round);
// Gives the free setup slots to the machines that have waited longest.
void StartSetUps(Round& round);
// How many more replicas of the type may be bought without running far ahead of the setup slots.
int64_t RoomInSetupQueue(const State& state, const NodeType& type);
void GiveUpOnFailedBoots(Round& round);

// health.cc
void CheckHealth(Round& round);
void RemoveUnhealthy(Round& round);

// node_types.cc: edits of the policy.
void Apply(Round& round, PolicyLoaded event);
// Whether the type is in the policy, and still declares what was launched.
bool IsCurrent(const State& state, absl::string_view node_type, const LaunchedAs& launched_as);
// Finds the type of a machine whose tag has an old name, and brings its price up to date.
void MatchToType(const State& state, Machine& machine);

// edit_hold.cc: edits that would end work.

// Starts the hold if the policy in force allows less than the last one did.
void NoteEdit(Round& round);
// After a restart: a hold that ran out while no daemon showed it begins again.
void ResumeEditHold(State& state, absl::Time now);
void NoteWithdrawnTypes(Round& round, const Policy& before,
                        const std::map<std::string, std::string>& renames);
// Plans as if the types that a fresh edit took away were only backed off. So a slip neither makes
// work infeasible nor sends CPU work to accelerators.
Plan PlanWithWithdrawnTypes(Round& round, const Snapshot& snapshot);
void Apply(Round& round, EditConfirmed event);
// After the plan: sets State::edit_is_held, with a warning when a hold begins.
void AnnounceHeldEdit(Round& round);

// learning.cc: the resources of node types, as live nodes show them.

void LearnResources(Round& round);
void FillInLearned(State& state);
// Work that only an earlier, larger node of a type could hold is not infeasible.
void ExplainShrunkenTypes(State& state);
// Expects a type's full size again, once its shortfall has been trusted for long enough.
void DoubtOldShortfalls(Round& round);

// landing.cc: work that does not land on the nodes that were bought for it.

// Before the plan: judges the nodes that have just joined, and forgets work that is gone.
void NoteMissesAtJoin(Round& round);
// After the plan: judges idle nodes, and notes what the booting ones are for.
void WatchLanding(Round& round);
// Has only one unit of the work planned for, until a node has taken it.
void StartTrial(Round& round, DemandRef demand);

// set_aside.cc

// The shape, kept off the types and nodes with these `ray.io/node-group` labels. That is no ground
// to buy accelerators for work that asks for none.
Shape Avoiding(const Policy& policy, std::set<std::string> node_groups, Shape shape);
// Takes work that did not land out of the demand, but for a trial on the types that are left.
void SetAsideMissedWork(const State& state, Snapshot& snapshot);
// After the plan: adds what was set aside to its unplaced work.
void ExplainMissedWork(Round& round);

// displaced_work.cc

// Fills in State::displaced: demand that Ray does not report until the node has gone.
void NoteDisplacedWork(Round& round);
// Names that work in the reasons for launches, and keeps it from counting as infeasible.
void ExplainDisplacedWork(Plan& plan);

// back_off.cc
// Keeps the type from being launched for a while, after a failure of what began at `began_at`.
void BackOffType(Round& round, const std::string& node_type, const absl::Status& error,
                 absl::Time began_at);
void ForgiveType(Round& round, const Machine& joined);
// Backs off a type whose nodes keep losing Ray just after they join.
void NoteDeath(Round& round, const Machine& machine);
void NoteSurvivors(Round& round);

// planning.cc
void MakeRoundPlan(Round& round);
// The id under which the planner knows a replica that is only requested so far.
std::string RequestedReplicaId(absl::string_view request_id, int64_t index);

// new_nodes.cc
// Plans for `snapshot`, which has the nodes of State::snapshot, and counts work once although Ray
// may show it both on a node that has just joined and in the queue.
Plan PlanAroundNewNodes(Round& round, const Snapshot& snapshot);

// stuck_demand.cc
void TrackWaitingShapes(Round& round);

// pacing.cc: how much of the plan to launch now.
void RequestPlannedLaunches(Round& round);

// launches.cc
void Apply(Round& round, LaunchFinished event);
void RequestLaunch(Round& round, const std::string& node_type, int64_t count, std::string reason);
void SettleLaunches(Round& round);
void SendLaunches(Round& round);

// removals.cc: which machines start to leave.
void NoteWhatIsNeedless(Round& round);
void StartPlannedRemovals(Round& round);
// The one way out for a machine: its live raylets are drained first, and the head never goes.
void Remove(Round& round, Machine& machine, ExitCause cause, std::string reason);
// Calls off a removal.
void Reprieve(Round& round, Machine& machine);

// drains.cc
void Apply(Round& round, DrainFinished event);
void AdvanceDrains(Round& round);

// terminations.cc
void Apply(Round& round, const TerminateFinished& event);
void BeginTermination(Round& round, Machine& machine);
void SendTerminations(Round& round);

}  // namespace autoscaler::reconciler
