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
#include "model/records.h"
#include "reconciler/landing.h"
#include "reconciler/notice.h"
#include "reconciler/settings.h"

namespace autoscaler::reconciler {

// A call that is repeated, with growing pauses, until it has worked.
struct Attempts {
  int failures = 0;
  // Set while one is under way: when to stop waiting for it.
  std::optional<absl::Time> answer_due;
  absl::Time next_at = absl::InfinitePast();

  bool IsDue(absl::Time now) const { return !answer_due && now >= next_at; }
  bool IsOverdue(absl::Time now) const { return answer_due && now > *answer_due; }
  void Fail(absl::Time now);
};

// A launch whose instances are not all known yet.
struct PendingLaunch {
  LaunchRecord record;
  // The Save that holds it, counted from one, or zero for none yet.
  uint64_t saved_by = 0;
  Attempts attempts;
  absl::Status last_error;
  // When a call last ended without saying whether it had launched anything.
  std::optional<absl::Time> unknown_since;
  // Its instances that listings have shown.
  std::set<std::string> seen;
  std::optional<absl::Time> needless_since;

  int64_t Outstanding() const;
};

struct RayletDrain {
  bool accepted = false;
  Attempts attempts;
};

// An instance and all that is known of it.
struct Machine {
  InstanceRecord record;
  // As last listed or launched. Empty but for the id after a restart, until the first listing.
  Instance instance;
  // As its tags say. Every pass over the machines asks, and a lookup would be most of their cost.
  bool is_head = false;
  // Launched by this run or an earlier one, not adopted.
  bool launched = false;

  // Its raylets, as indexes into the current snapshot.
  std::vector<size_t> live;
  bool has_dead_raylet = false;
  // Raylets of an earlier life of the same instance id. Unset until first compared with Ray.
  std::optional<std::set<std::string>> former_raylets;
  std::optional<absl::Time> unhealthy_since;
  // Ray was started anew, so any raylet that it had is certainly lost. If it is still booting,
  // nothing counts on it, but it keeps its time to join.
  bool orphaned = false;

  // Zero until a set-up is started.
  uint64_t set_up_job = 0;
  std::optional<absl::Time> set_up_at;
  absl::Status set_up_error;
  // What counts toward the boot timeout: how long the machine took to start, and the time since its
  // setup began. While it waits for a setup slot, that moment keeps moving with the clock.
  absl::Duration machine_start_time;
  std::optional<absl::Time> setup_turn_at;
  bool awaits_setup_slot = false;

  // Its resources have been compared with its type's.
  bool measured = false;

  std::optional<absl::Time> needless_since;
  // By raylet id.
  std::map<std::string, RayletDrain> drains;
  absl::Time drain_refused_at = absl::InfinitePast();
  std::string drain_refusal;
  Attempts termination;
  // The provider has confirmed a Terminate, so it holds no place under the limits.
  bool released = false;

  // Both keep the type in the instance's tags the same as in the record.
  void SetInstance(Instance latest);
  void SetType(const std::string& node_type);
  bool IsLeaving() const;
  bool IsSettingUp() const { return set_up_job != 0 && !set_up_at; }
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

// Why some of a type's planned launches have to wait.
struct HeldLaunch {
  // By `upscaling_speed`, as opposed to a limit.
  bool is_paced = false;
  // By machines that are on their way out, and still count toward a limit.
  bool awaits_release = false;
  std::string reason;
};

// The work on a raylet that is being preempted, as the planner is told of it. The pieces only get
// smaller and the types fewer, or a replacement that is booting would be cancelled again.
struct DisplacedWork {
  Request request;
  // The `ray.io/node-group` labels of types that a limit keeps from being launched in time.
  std::set<std::string> avoided;
};

struct State {
  Settings settings;
  // With the learned resources filled in.
  Policy policy;
  bool awaits_type_facts = false;

  Snapshot snapshot;
  View snapshot_view;
  View listing_view;
  std::string rival;
  // Set while the GCS seems to be that of another cluster.
  std::string wrong_head;
  // The live raylets that match no machine, and when the newest of them was first seen.
  std::set<std::string> unclaimed_raylets;
  absl::Time newest_unclaimed_at;
  // Whether one of them is a worker without an instance id, and so could be on any machine.
  bool has_anonymous_raylet = false;

  // By request id and by instance id.
  std::map<std::string, PendingLaunch> launches;
  std::map<std::string, Machine> machines;
  std::map<std::string, BackOff, std::less<>> back_offs;
  std::map<std::string, LearnedResources, std::less<>> learned;
  TypeSpecs specs;
  Limits limits;
  // When an edit last took away or changed a type that could be launched.
  absl::Time types_changed_at = absl::InfinitePast();
  // The types that such an edit took away. Until it has stood, work waits for them.
  std::vector<NodeType> withdrawn_types;
  // The last plan would end work for an edit that has not stood for long enough.
  bool edit_is_held = false;
  // By node type: how many of its nodes in a row lost Ray just after they had joined.
  std::map<std::string, int, std::less<>> early_deaths;
  // The same for nodes that joined with clearly less than expected.
  std::map<std::string, int, std::less<>> short_joins;
  // By the id of a busy raylet that is being preempted.
  std::map<std::string, DisplacedWork> displaced;
  // When such a raylet last went.
  absl::Time work_displaced_at = absl::InfinitePast();
  LandingWatch landing;
  std::map<Shape, WaitingShape> waiting_shapes;
  // When no work was last seen waiting. What waits now is no echo from before then.
  absl::Time queue_empty_at = absl::InfinitePast();
  std::string ray_session;
  double spend = 0;
  // Request ids and set-up jobs are numbered from here.
  uint64_t last_serial = 0;
  // It began without records, so a machine that it adopted may have been a running worker.
  bool records_were_lost = false;
  // Launches wait for a listing asked for after this: lost records may have held some.
  absl::Time listing_complete_at = absl::InfinitePast();
  bool breaker_tripped = false;

  bool unsaved_changes = true;
  uint64_t saves_started = 0;
  uint64_t last_good_save = 0;
  absl::Time last_save_at = absl::InfinitePast();
  Attempts saving;
  absl::Status save_error;

  // The last plan, and the fleet that it was made for.
  Plan plan;
  Fleet fleet;
  // The machines that it counts as empty, because they have only just joined.
  std::set<std::string> counted_empty;
  // By node type.
  std::map<std::string, HeldLaunch, std::less<>> held_launches;
  // The latest few, oldest first.
  std::deque<Notice> failures;
  std::optional<absl::Time> last_step_at;

  const Machine* Head() const;
  // Whether each of its live raylets reports idle, which also holds if it has none.
  bool IsIdle(const Machine& machine) const;
  bool HasDrainingRaylet(const Machine& machine) const;
  // Of every machine that is not released yet, the head included: the sum of the prices that are
  // known, and how many are not.
  double PricePerHour() const;
  int64_t UnpricedMachines() const;
};

}  // namespace autoscaler::reconciler
