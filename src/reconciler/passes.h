#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reconciler/round.h"

namespace autoscaler::reconciler {

// The passes of a Step, by file. reconciler.cc calls them in order. Each reads Round::state, and
// changes only the parts or the node that it is handed. None but those of disruptions.cc, drains.cc
// and terminations.cc takes a node out, and none but those of launches.cc buys one.

// views.cc: whether the GCS and the provider can be believed.

// Records the outcome of a call to `source`. False if the call failed or a newer one came first.
bool UpdateView(Round& round, View& view, absl::Time asked_at, const absl::Status& status,
                absl::string_view source);
// Whether the last call to the GCS worked, is recent, and reached this cluster's head.
bool HasFreshSnapshot(const State& state, absl::Time now);
// Why no node may be taken out now, whatever the cause. Empty if the gate is open.
std::string RemovalGate(const State& state, absl::Time now);
// Whether machines that have been bought may be set up. A pause does not stop that.
bool MaySetUp(const State& state, absl::Time now);
// Whether the records were lost, and a launch that they held may not be listed yet.
bool AwaitsLostLaunches(const State& state);

// saving.cc

// Fills a new state from the records. The outcome of every launch in them counts as unknown.
void Restore(State& state, Records records, absl::Time now);
void Apply(Round& round, SaveFinished input, Saves& saves);
// Commands a Save if anything has changed and none is under way, and tells each new launch which
// save it must wait for. The last pass of a Step.
void SaveIfChanged(Round& round, Saves& saves, Inventory& inventory);

// node_types.cc: edits of the policy.

// Puts the policy in force. Nodes, launches and backoffs follow a renamed type, and data learned
// under another spec is dropped. Takes the whole state, since every part of it names types.
void Apply(Round& round, PolicyLoaded input, State& state);
// Whether the policy has the offering, and its type still declares what was launched.
bool IsCurrent(const State& state, const std::string& node_type, const LaunchedAs& launched_as);
// Reassigns a node whose type was renamed or no longer lists its host, and updates its price.
void MatchToType(const State& state, Node& node);

// edit_hold.cc: edits that would end work.

// Starts the edit hold if the policy in force allows less than `before`, which is empty at startup.
void NoteEdit(const Round& round, const Policy& before,
              const std::map<std::string, std::string>& renames, EditHold& hold);
// After a restart: a hold that expired while the daemon was down starts again, as nobody saw it.
void ResumeEditHold(const State& state, absl::Time now, EditHold& hold);
void Apply(Round& round, EditConfirmed input, EditHold& hold);
// The policy to plan with during an edit hold. It still has the types that the edit removed, and
// they are marked unavailable in `fleet`. So a mistaken edit neither makes work infeasible nor
// sends CPU work to accelerators. Unset if there are no such types.
std::optional<Policy> PolicyWithWithdrawnTypes(const Round& round, Fleet& fleet);
// Rewrites the reasons of the unplaced work that waits for a withdrawn type.
void ExplainWithdrawnTypes(const Round& round, Plan& plan);
// After the plan: sets `edit_is_held`, with a warning when a hold begins.
void AnnounceHeldEdit(Round& round, EditHold& hold);

// schedules.cc

// Gives the policy in force the limits of the hour. Call it whenever that policy was made anew.
void FollowSchedules(Round& round, ConfigState& config);

// orders.cc: the operator's `pause` and `drain`.

// Puts the ordered pause in force, or ends it.
void FollowPause(Round& round, OperatorOrders& orders);
// Whether the pause keeps a node from leaving for this cause.
bool IsHeldByPause(const State& state, std::optional<RemovalCause> cause);
// Disrupts the nodes that the operator has named, and follows a change of their deadlines.
void DrainAsOrdered(Round& round, Inventory& inventory);

// listing.cc: which instances exist.

// Adopts new instances that have our tag, and drops the nodes that are no longer listed. A node
// that vanished while booting starts a backoff of its offering.
void Apply(Round& round, ListingTaken input, View& listing_view, Inventory& inventory,
           Backoffs& backoffs);
// Creates the instance's node. Replaces any earlier node, since instance ids can be reused.
Node& Track(Round& round, Instance instance, const LaunchRecord* launch, Inventory& inventory);

// raylets.cc: which raylets belong to which node.

// Replaces the snapshot if the call succeeded, and drops the plan, which points into the old one.
// Demand that is to be planned in the background is returned instead, and the plan stays.
std::optional<Demand> Apply(Round& round, SnapshotTaken input, Views& views, Decision& decision,
                            BackgroundPlanning& background);
// Sets each node's live and dead raylets. Detects raylets that match no node, another cluster's
// head, and a restart of Ray.
void MatchRaylets(Round& round, Views& views, Inventory& inventory);
// Whether the raylet is draining and has no work left.
bool HasDrained(const RayNode& raylet);
// A raylet is matched by its host's id or address, which only a listing of the running machine
// gives. Until one has been taken, a raylet that matches nothing may be this node's.
bool MayHaveUnclaimedRaylet(const State& state, const Node& node);
// Whether another autoscaler started Ray on the node, perhaps under an address unknown to us.
bool MayHaveAnonymousRaylet(const State& state, const Node& node);
// How many raylets the node has when it is whole.
int HostCount(const State& state, const Node& node);

// booting.cc

// A failed first setup will fail the boot. A failed update of a running node is only reported.
void Apply(Round& round, SetupFinished input, Inventory& inventory);
// After a start, or a gap such as a suspension, gives the booting nodes time to show themselves.
void NoteGap(const Round& round, Inventory& inventory);
// Moves the booting nodes whose hosts have all joined to running, which may end a backoff.
void RecordJoins(Round& round, Inventory& inventory, Backoffs& backoffs);
// Disrupts the booting nodes that will not join, and backs their offerings off.
void GiveUpOnFailedBoots(Round& round, Inventory& inventory, Backoffs& backoffs);
// Gives the free setup slots to the nodes that have waited longest.
void StartSetups(Round& round, Inventory& inventory);
// How many more replicas of the type may be bought without running far ahead of the setup slots.
int64_t RoomInSetupQueue(const State& state, const NodeType& type);

// health.cc

// Notes since when each running worker has lacked a raylet, and trips the breaker if many do.
void CheckHealth(Round& round, Inventory& inventory);
// Disrupts the running workers that something else is draining, or whose grace has run out.
void DisruptUnhealthy(Round& round, Inventory& inventory, Backoffs& backoffs);

inline constexpr char kDrainedByOthers[] = "something else has drained it";
// Adds Ray's words for the death of the node's raylet, if it has any.
std::string WithDeathReason(std::string reason, const Node& node);

// backoff.cc

// Starts or extends the backoff of the offering, or of all that the error concerns. `began_at` is
// when the failed launch or boot began.
void StartBackoff(Round& round, const OfferingKey& offering, const absl::Status& error,
                  absl::Time began_at, Backoffs& backoffs);
// The same for exactly this scope.
Backoff& ExtendBackoff(Round& round, const OfferingKey& scope, const absl::Status& error,
                       absl::Time began_at, Backoffs& backoffs);
// Clears the expired backoffs of its offering, if the node that joined was launched after the last
// failure.
void ResetBackoff(const Round& round, const Node& joined, Backoffs& backoffs);
// Backs off an offering whose nodes keep losing Ray just after they join.
void NoteDeath(Round& round, const Node& node, Backoffs& backoffs);
// Resets `early_deaths` for each offering that has a new node that stayed up.
void NoteSurvivors(const Round& round, Backoffs& backoffs);

// family_backoff.cc: where a family has thousands of other offerings to try next.

// StartBackoff for one of a family's offerings.
void BackOffInFamily(Round& round, const OfferingRef& offering, const absl::Status& error,
                     absl::Time began_at, Backoffs& backoffs);
// A launch has given machines, so its market is not sold out.
void NoteCapacity(const Round& round, const OfferingKey& offering, Backoffs& backoffs);
// Makes the node's spot pool count as dearer for some hours, if it is a family's.
void NoteReclaim(const Round& round, const Node& node, Backoffs& backoffs);
// Rounded, so that they change only now and then.
std::map<OfferingKey, double> SurchargesAt(const State& state, absl::Time now);

// learning.cc: the resources of offerings, as live nodes show them.

// Measures each running node once, and updates the policy in force.
void LearnResources(Round& round, Inventory& inventory, ConfigState& config);
// Marks work that only an earlier, larger node could hold as kNodeTooSmall instead of infeasible.
void ExplainShrunkenOfferings(const State& state, Plan& plan);
// Expects an offering's full size again once its shortfall has been trusted for long enough, and
// starts a trial of the work that waits for it.
void RetryFullSize(Round& round, ConfigState& config, LandingWatch& watch);

// landing.cc and set_aside.cc: work that does not land on the nodes that were bought for it.

// Before the plan: records a miss for each new node that cannot hold the work it was launched for,
// and expires old misses.
void NoteMissesAtJoin(Round& round, LandingWatch& watch);
// After the plan: records a miss for work that stays pending beside an idle node that could hold
// it, and notes which work each booting node is for.
void WatchLanding(Round& round, LandingWatch& watch);
// Makes the planner see only one unit of the work, until a node has taken it.
void StartTrial(const Round& round, DemandRef demand, LandingWatch& watch);
// Returns the shape with a selector that excludes `offerings`. For work without accelerators it
// also excludes accelerator offerings, so that they are not bought as the fallback.
Shape Avoiding(const Policy& policy, std::set<OfferingKey> offerings, Shape shape);
// Removes missed work from the snapshot, except for a trial on the offerings not yet missed.
void SetAsideMissedWork(const State& state, Snapshot& snapshot);
// Adds what was set aside to the plan's unplaced work.
void ExplainMissedWork(const Round& round, Plan& plan);

// interruptions.cc

// Disrupts the workers that the cloud is about to take, and has their offerings avoided.
void HeedInterruptions(Round& round, Inventory& inventory, Backoffs& backoffs);

// displaced_work.cc

// Fills in `displaced` with work that Ray does not report as demand until its node has gone. That
// is on nodes that are preempted, near their time limit or near the deadline of the operator's
// drain, and on draining nodes whose actors have nowhere to move to.
void NoteDisplacedWork(const Round& round, DemandHistory& history);
// Selectors that prefer the nodes with all the user's labels of the node's type, since the work
// that uses `used` there may select any of them.
std::vector<LabelSelector> PreferredLabels(const State& state, const Node& node,
                                           const Resources& used);
// Names that work in the reasons for launches, and keeps it from counting as infeasible.
void ExplainDisplacedWork(Plan& plan);

// stuck_demand.cc

// After the plan: marks accelerator shapes that seem to fit on running nodes and yet stay pending.
void TrackWaitingShapes(const Round& round, DemandHistory& history);

// queues.cc

// Measures how fast the running nodes work off each pending shape.
void WatchQueues(const Round& round, DemandHistory& history);
// How many of the plan's launches are for work that will start before they could join.
std::map<OfferingKey, int64_t> LaunchesForPassingQueues(const Round& round);
// Whether the node is the next to join, and a queue that it could serve keeps coming back.
bool ExpectsQueueAgain(const Round& round, const Node& booting);

// planning.cc and new_nodes.cc

// Replaces the decision: calls the planner with Ray's demand as the passes above have adjusted it.
// For `supposed`, see Replan.
void MakeRoundPlan(Round& round, const Fleet& supposed, DemandHistory& history, Decision& decision);
// The id under which the planner knows a replica that is only requested so far.
std::string RequestedReplicaId(absl::string_view request_id, int64_t index);
// The nodes whose work Ray may show twice: as running there, and as still queued.
std::set<std::string> JustJoined(const Round& round);
// Plans with State::fleet, and counts the work on State::counted_empty once.
Plan PlanAroundNewNodes(const State& state, const Policy& policy, const Snapshot& snapshot);

// background_plan.cc

size_t KindsOfWork(const Demand& demand);
// Commands a plan for `demand`, unless one is under way. It copies the state, and changes only its
// BackgroundPlanning.
void BeginBackgroundPlan(Round& round, Demand demand, State& state);
// Takes over the plan with its demand, as if MakeRoundPlan had just run. False if it is void.
bool AdoptPlan(Round& round, PlanFinished& finished, Views& views, DemandHistory& history,
               Decision& decision);

// launch_order.cc

// Whether a node that the plan launches could take the work that is planned for a cheaper one.
bool LaunchMixesSizes(const Round& round);
// The offerings whose launches wait a moment, so that smaller nodes join before theirs.
std::set<OfferingKey> OfferingsThatFollow(const Round& round, DemandHistory& history);

// pacing.cc and launches.cc

// Requests as much of the plan's launches as upscaling_speed, the setup slots and the nodes on
// their way out leave room for, and records in `held_launches` why the rest waits.
void RequestPlannedLaunches(Round& round, Inventory& inventory, DemandHistory& history,
                            Decision& decision);
// Records the intent to launch, and returns its request id. The provider is not called before that
// has been saved.
std::string RequestLaunch(Round& round, const OfferingRef& offering, int64_t count,
                          std::string reason, Inventory& inventory);
// Commands the launches that are saved and due. Abandons those the plan or config no longer allows.
void SendLaunches(Round& round, Inventory& inventory);
void Apply(Round& round, LaunchFinished input, Inventory& inventory, Backoffs& backoffs);
// Fails the calls that are overdue, and drops the launches that can produce no more instances.
void SettleLaunches(Round& round, Inventory& inventory, Backoffs& backoffs);

// occupancy.cc: what runs on each node.

// Notes which nodes' work has changed since their last survey.
void NoteUsage(const Round& round, Inventory& inventory, Consolidating& consolidating);
// Needs matched raylets.
void Apply(Round& round, SurveyTaken input, Inventory& inventory, Consolidating& consolidating);
// Records that work was moved to the node: its actors, and what is `arriving`.
void Settle(Round& round, const Resources& arriving, Node& node);

// proposals.cc and replacements.cc: nodes that are outdated, or cost more than their work needs.

bool IsSearchDue(const Round& round);
// After the plan: replaces `proposals`, within what the disruption budget has left.
void ProposeReplacements(const Round& round, Consolidating& consolidating);
// Requests the launches of the proposals that nothing stands in the way of.
void BeginReplacements(Round& round, Inventory& inventory, Consolidating& consolidating);
// Checks each replacement again, and disrupts the old nodes that are ready to go.
void AdvanceReplacements(Round& round, Inventory& inventory, Consolidating& consolidating);
// Takes the removals that would undo a replacement out of the plan, which knows nothing of them.
void KeepNewNodes(const State& state, Plan& plan);

// evacuation.cc and wind_down.cc

// Commands the restart of the next few actors of draining nodes. Needs the removal gate to be open.
void Evacuate(Round& round, Inventory& inventory, Evacuation& evacuation);
void Apply(Round& round, const RestartFinished& input, Evacuation& evacuation);
// Replaces `cordons`. Leaves out every node that waiting work has a use for.
void ChooseCordons(const Round& round, Inventory& inventory, Consolidating& consolidating);

// disruptions.cc: the one way in which a node starts to leave.

struct Disruption {
  RemovalCause cause = RemovalCause::kIdle;
  std::string reason;
  std::vector<Node*> nodes;
  // The request ids of launches whose nodes must have joined before any busy node is drained.
  std::set<std::string> replacements;
  // When the work on a busy node is ended. Unset for a preemption, whose deadline is not ours, and
  // for a replacement, which ends no work.
  std::optional<absl::Time> deadline;
};

// Starts to remove each node that the removal gate, the rules of the cause and the disruption
// budget allow. The others get `passed_over`. A disruption is not stored: the caller must ask again
// each round, so the decision is always rechecked. The head is never removed.
void Disrupt(Round& round, const Disruption& disruption);
// After the plan: updates `unwanted_since` of each booting node and each launch.
void MarkUnwanted(const Round& round, Inventory& inventory);
// How many more busy nodes may be disrupted now.
int64_t DisruptionsLeft(const Round& round);
// Disrupts the nodes that the plan removes.
void DisruptUnwanted(Round& round, Inventory& inventory);
// Puts a node that was leaving back to running.
void CancelRemoval(Round& round, Node& node);

// drains.cc and terminations.cc: the rest of the way out. They need the removal gate to be open.

void Apply(Round& round, DrainFinished input, Inventory& inventory);
// Commands the drain of each draining node's raylets, and begins termination once they have exited
// or the deadline has passed. A node stays if it refuses the drain or no longer has to go.
void AdvanceDrains(Round& round, Inventory& inventory);
void BeginTermination(Round& round, Node& node);
// Commands one Terminate for the nodes that are due. Keeps any node that has an undrained raylet.
void SendTerminations(Round& round, Inventory& inventory);
void Apply(Round& round, const TerminateFinished& input, Inventory& inventory);

}  // namespace autoscaler::reconciler
