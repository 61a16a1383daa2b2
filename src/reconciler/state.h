#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "autoscaler/instance.h"
#include "autoscaler/planner.h"
#include "catalog/policy_in_force.h"
#include "model/controls.h"
#include "model/event.h"
#include "model/records.h"
#include "reconciler/consolidating.h"
#include "reconciler/landing.h"
#include "reconciler/settings.h"

namespace autoscaler::reconciler {

// A call that is repeated, with growing pauses, until it has worked.
struct Attempts {
  int failures = 0;
  // Set while a call is under way: when to stop waiting for it.
  std::optional<absl::Time> answer_due;
  absl::Time next_at = absl::InfinitePast();

  bool IsDue(absl::Time now) const { return !answer_due && now >= next_at; }
  bool IsOverdue(absl::Time now) const { return answer_due && now > *answer_due; }
  void Fail(absl::Time now);
};

// A launch whose instances are not all known yet.
struct PendingLaunch {
  LaunchRecord record;
  // The number of the first Save that includes this launch, from 1. Zero until that Save starts.
  uint64_t saved_by = 0;
  Attempts attempts;
  absl::Status last_error;
  // When a call last ended without saying whether it had launched anything.
  std::optional<absl::Time> unknown_since;
  // Its instances that listings have shown.
  std::set<std::string> seen;
  std::optional<absl::Time> unwanted_since;

  int64_t Outstanding() const;
};

struct RayletDrain {
  bool accepted = false;
  Attempts attempts;
};

// Why a node that is due for disruption stays for now.
struct PassedOver {
  RemovalCause cause = RemovalCause::kIdle;
  // Why the node is due to go, and what is in the way.
  std::string reason;
  std::string obstacle;
};

// One replica: the provider's instance, its raylets, and what is being done to it.
struct Node {
  InstanceRecord record;
  // As last listed or launched. Empty but for the id after a restart, until the first listing.
  Instance instance;
  // Cached from the instance's tags: every pass asks, and the lookup would dominate their cost.
  bool is_head = false;
  // Launched by this run or an earlier one, not adopted.
  bool launched = false;
  // If it was booting at a restart, and has not been listed since: when that restart was.
  absl::Time unlisted_at_restart = absl::InfinitePast();
  // When its last host joined Ray. Unlike the record's phase_since, a refused drain leaves it
  // alone.
  absl::Time joined_at = absl::InfinitePast();
  // While it boots: since when some of its hosts have been in Ray.
  std::optional<absl::Time> partly_joined_at;

  // Its raylets, as indexes into the current snapshot.
  std::vector<size_t> live;
  bool has_dead_raylet = false;
  // Of a dead one, as in RayNode.
  bool was_drained = false;
  std::string death_reason;
  // Raylets of an earlier life of the same instance id. Unset until first compared with Ray.
  std::optional<std::set<std::string>> former_raylets;
  std::optional<absl::Time> unhealthy_since;
  // Ray was restarted on the head, so the node's raylets are certainly lost. An orphan that is
  // still booting is not counted as capacity, but keeps its time to join.
  bool orphaned = false;

  // Zero until a setup is started.
  uint64_t setup_job = 0;
  std::optional<absl::Time> setup_ended_at;
  absl::Status setup_error;
  // The boot timeout counts `machine_start_time` plus the time since `setup_turn_at`. While the
  // node waits for a setup slot, `setup_turn_at` advances with the clock.
  absl::Duration machine_start_time;
  std::optional<absl::Time> setup_turn_at;
  bool awaits_setup_slot = false;
  // The daemon stood still during this setup, so a failure may not be the machine's.
  bool setup_spans_gap = false;
  // When it was last seen in its provider's queue, and whether it has outlasted `queue_patience`.
  absl::Time queued_until = absl::InfinitePast();
  bool is_overdue = false;

  // The node's resources have been compared with its offering's.
  bool measured = false;

  Occupancy occupancy;
  WindDown wind_down;
  // How many replacements of it were called off, and until when no other is begun.
  int replacements_cancelled = 0;
  absl::Time left_alone_until = absl::InfinitePast();
  // This run chose to drain it while it was busy, and with no deadline.
  bool is_drained_busy = false;
  // It is draining, and no other node had room for one of its actors.
  bool has_stranded_actor = false;
  // DrainOrder::asked_at of the order that this run last applied to it.
  std::optional<absl::Time> ordered_at;

  std::optional<absl::Time> unwanted_since;
  // Set by the last round, if the node was due to go and stayed.
  std::optional<PassedOver> passed_over;
  // By raylet id.
  std::map<std::string, RayletDrain> drains;
  absl::Time drain_refused_at = absl::InfinitePast();
  std::string drain_refusal;
  Attempts termination;
  // The provider has confirmed a Terminate, so the node no longer counts toward the limits.
  bool released = false;

  // Both keep the type in the instance's tags the same as in the record.
  void SetInstance(Instance latest);
  void SetType(const std::string& node_type);
  bool IsLeaving() const;
  bool IsSettingUp() const { return setup_job != 0 && !setup_ended_at; }
};

// The latest good answer of the GCS or the provider, and how the latest call went.
struct View {
  std::optional<absl::Time> asked_at;
  absl::Status error;
};

// Demand that the last plans fitted on running nodes, and that is still pending.
struct WaitingShape {
  absl::Time since;
  int64_t count = 0;
  bool stuck = false;
};

// The queue of one shape, over many snapshots.
struct QueueWatch {
  int64_t count = 0;
  // Since when it has not been empty, when it last got shorter, and when it was last looked at.
  absl::Time since;
  absl::Time moved_at;
  absl::Time seen_at;
  // By how much it has got shorter, and over how many seconds of one unit's room. Both fade.
  double served = 0;
  double unit_seconds = 0;
  // How often it has formed anew. It fades too.
  double returns = 0;
  // By how much it has got shorter since it last grew. A batch only shrinks; a stream keeps
  // arriving.
  int64_t served_in_a_row = 0;
};

// Why some of a type's planned launches have to wait.
struct HeldLaunch {
  // Held by pacing, such as `upscaling_speed`, and not by a limit.
  bool is_paced = false;
  // Held by nodes that are leaving, but still count toward a limit.
  bool awaits_release = false;
  std::string reason;
};

// The work on a raylet that is about to go, as demand for the planner. From round to round the
// pieces only shrink and `avoided` only grows, or a booting replacement would be cancelled.
struct DisplacedWork {
  Request request;
  // The offerings, or families, that a limit keeps from being launched in time.
  std::set<OfferingKey> avoided;
};

// The request indexes of displaced work start here, above any request from the GCS.
inline constexpr int kFirstDisplacedIndex = 1 << 30;

inline bool IsDisplaced(DemandRef demand) {
  return demand.kind == DemandKind::kRequest && demand.index >= kFirstDisplacedIndex;
}

// The state comes in parts. A pass may read all of it, and changes only the parts that it is given.

// The config in force, and what has been found out about its node types.
struct ConfigState {
  Settings settings;
  // `policy` is catalog::PolicyInForce(declared, facts, learned), with the limits of the hour.
  Policy policy;
  Policy declared;
  catalog::Facts facts;
  Learned learned;
  bool awaits_type_facts = false;
  TypeSpecs specs;
  // By node type: when this run saw an edit that makes its nodes outdated.
  std::map<std::string, absl::Time> edited_at;
  // How many nodes of each offering in a row joined with clearly less than expected.
  std::map<OfferingKey, int> short_joins;
  // See WallClockSet.
  absl::Duration wall_clock_offset;
  // The schedules that were open at the last Step.
  std::set<std::string> open_schedules;
  // By node type: up to when the minimums of the schedules are met ahead of time. It never goes
  // back, or a boot that was quicker than expected would lose the node that it gave.
  std::map<std::string, absl::Time> ready_for;
};

// What Ray and the provider last said, and how far that can be believed.
struct Views {
  Snapshot snapshot;
  View snapshot_view;
  View listing_view;
  std::string ray_session;
  // A message while another autoscaler runs on the cluster, else empty.
  std::string other_autoscaler;
  // A message while the GCS seems to belong to another cluster, else empty.
  std::string wrong_head;
  // The live raylets that match no node, and when the newest of them was first seen.
  std::set<std::string> unclaimed_raylets;
  absl::Time newest_unclaimed_at;
  // Whether an unclaimed raylet is a worker without an instance id, and so could be on any machine.
  bool has_anonymous_raylet = false;
  // The daemon began without its records, so a node that it adopted may have been a running worker.
  bool records_were_lost = false;
  // Launches wait for a listing asked for after this, because the lost records may have held some.
  absl::Time listing_complete_at = absl::InfinitePast();
};

// Everything that is paid for, or may be.
struct Inventory {
  // By request id and by instance id.
  std::map<std::string, PendingLaunch> launches;
  std::map<std::string, Node> nodes;
  // The version of the last listing. It is settled while the nodes are just those that it lists, so
  // that the same listing would change nothing. Otherwise `settled_listing` is zero.
  uint64_t last_listing = 0;
  uint64_t settled_listing = 0;
  // Request ids and setup jobs are numbered from here.
  uint64_t last_serial = 0;
  bool breaker_tripped = false;
  // By node type: how long its last node took from the launch until it joined, and when that was.
  std::map<std::string, absl::Duration> boot_times;
  absl::Time last_join_at = absl::InfinitePast();
  // The last Step, and since when the Steps have come without a gap.
  absl::Time stepped_at = absl::InfinitePast();
  absl::Time watching_since = absl::InfinitePast();
};

// What has lately gone wrong with a family's launches. See family_backoff.cc.
struct FamilyTroubles {
  // Since a node last joined: the instance types that were rejected or did not boot.
  std::set<std::string> failed_instance_types;
  // Since a launch last worked: how many found no capacity, of spot and of all. And when the last
  // did.
  int spot_shortages = 0;
  int shortages = 0;
  absl::Time short_at = absl::InfinitePast();
};

// The share by which an offering counts as dearer than it is. It fades.
struct Surcharge {
  double share = 0;
  absl::Time at;
};

// The most CPUs that a machine is tried with after its quota has refused a larger one.
struct QuotaCeiling {
  double cpus = 0;
  absl::Time until;
};

// The keys are scopes; see OfferingRef::Scopes.
struct Backoffs {
  std::map<OfferingKey, Backoff> backoffs;
  // How many nodes of each offering, or family, in a row lost Ray just after they had joined.
  std::map<OfferingKey, int> early_deaths;
  // Until when an offering is bought only as a last resort, and why.
  std::map<OfferingKey, Backoff> avoided;
  std::map<OfferingKey, Surcharge> surcharges;
  // The offerings whose instances have lately been overdue in the provider's queue, and when.
  std::map<OfferingKey, absl::Time> slow_offerings;
  // By node type, and by Offering::quota.
  std::map<std::string, FamilyTroubles> family_troubles;
  std::map<std::string, QuotaCeiling> quota_ceilings;
};

struct EditHold {
  Limits limits;
  // The last plan would end running work because of an edit that is still within its hold.
  bool edit_is_held = false;
};

// Facts about the demand that take more than one snapshot to see.
struct DemandHistory {
  // By raylet id, and when an entry was last dropped from that map.
  std::map<std::string, DisplacedWork> displaced;
  absl::Time work_displaced_at = absl::InfinitePast();
  LandingWatch landing;
  std::map<Shape, WaitingShape> waiting_shapes;
  std::map<Shape, QueueWatch> queues;
  // Since when an offering's launches have waited for those of smaller nodes.
  std::map<OfferingKey, absl::Time> following_since;
  // When the queue was last seen empty. See new_nodes.cc.
  absl::Time queue_empty_at = absl::InfinitePast();
};

// The last plan. It points into the demand of Views::snapshot.
struct Decision {
  Plan plan;
  Fleet fleet;
  // When it was begun.
  absl::Time planned_at = absl::InfiniteFuture();
  // Why it is too old to take nodes out by. Empty unless it was made in the background.
  std::string doubt_of_plan;
  // The nodes that the plan counts as empty, because they have only just joined.
  std::set<std::string> counted_empty;
  // By node type.
  std::map<std::string, HeldLaunch, std::less<>> held_launches;
};

// See background_plan.cc.
struct BackgroundPlanning {
  // While set, Views::snapshot has Ray's latest nodes, but the demand that the last plan was for.
  bool plans_in_background = false;
  // When the plan that is under way was begun, and for how many kinds of work.
  std::optional<absl::Time> planning_since;
  size_t kinds_being_planned = 0;
  // The demand has shrunk since, and has been planned at once.
  bool plan_is_overtaken = false;
};

// The operator's orders. A pause that has ended is dropped from `pause`, but not from `controls`.
struct OperatorOrders {
  Controls controls;
  std::optional<Pause> pause;
};

// How far the state file is behind.
struct Saves {
  bool unsaved_changes = true;
  uint64_t saves_started = 0;
  uint64_t last_good_save = 0;
  absl::Time last_save_at = absl::InfinitePast();
  Attempts saving;
  absl::Status save_error;
};

struct State : ConfigState,
               Views,
               Inventory,
               Backoffs,
               EditHold,
               DemandHistory,
               Decision,
               BackgroundPlanning,
               Consolidating,
               OperatorOrders,
               Saves {
  // The latest few failed launches, boots and updates, oldest first.
  std::deque<Event> failures;

  const Node* Head() const;
  // For messages, which give times by the system's clock: "14:05:00 UTC on Mar 03".
  std::string WallTime(absl::Time time) const;
  // Whether every live raylet of the node is idle. True if the node has none.
  bool IsIdle(const Node& node) const;
  bool HasDrainingRaylet(const Node& node) const;
  // Whether a placement group has a bundle on one of its live raylets.
  bool HoldsBundles(const Node& node) const;
  // The earliest deadline that Ray has for its draining raylets, whoever set it.
  std::optional<absl::Time> DeadlineInRay(const Node& node) const;
  // Null unless the node is running, healthy and has one host.
  const RayNode* OnlyRaylet(const Node& node) const;
  // Over all unreleased nodes, the head included: the sum of the known prices, and the number of
  // nodes without a price.
  double PricePerHour() const;
  int64_t UnpricedNodes() const;
};

}  // namespace autoscaler::reconciler
