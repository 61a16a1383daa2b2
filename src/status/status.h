#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/time/time.h"
#include "autoscaler/resources.h"
#include "model/causes.h"
#include "model/controls.h"
#include "model/event.h"
#include "model/records.h"
#include "model/survey.h"

namespace autoscaler::status {

// What the daemon reports. `status`, `why`, the page and the metrics only render it, and
// status_json.h turns it into the document of `status --json` and back.

// The progress of demand that the plan has placed.
enum class Progress : uint8_t { kHeld, kFits, kBooting, kLaunching, kPaced };

// Why a node is kept, or is on its way in or out.
enum class NodeCause : uint8_t {
  kHeld,
  kHead,
  kBooting,
  kBusy,
  kNotIdleLongEnough,
  kMinimum,
  kSpare,
  kFloor,
  kDemand,
  kDrainRefused,
  kUnhealthy,
  kDraining,
  kTerminating,
};

enum class NodeKind : uint8_t { kWorker, kHead };
enum class EntryKind : uint8_t { kRequest, kGroup, kFloor };
// The origin of demand that is not in Ray's queue. kProgram is a call to `request_resources`, and
// kPreemption is the work on a node that is about to go, whatever the cause.
enum class Source : uint8_t { kProgram, kOperator, kPreemption };

absl::string_view Name(Progress progress);
absl::string_view Name(NodeCause cause);
absl::string_view Name(NodeKind kind);
absl::string_view Name(EntryKind kind);
absl::string_view Name(Source source);

struct DaemonStatus {
  bool running = false;
  std::optional<int64_t> pid;
  absl::Time started_at;
  // From asking for the last snapshot to having acted on it, and the pause before the next.
  double round_ms = 0;
  double poll_interval_ms = 0;
  // Empty where nothing is served.
  std::string metrics_address;
  std::string page_address;
};

struct GcsStatus {
  std::string address;
  std::string session_name;
  bool connected = false;
};

// A config edit that would end running work, and is held until `until`.
struct HeldEditStatus {
  absl::Time until;
  std::string reason;
  std::vector<std::string> busy_nodes;
};

struct BackoffStatus {
  absl::Time until;
  std::string reason;
};

struct TypeStatus {
  std::string name;
  int64_t min_workers = 0;
  int64_t max_workers = 0;
  int64_t spare_workers = 0;
  int64_t hosts_per_replica = 1;
  Resources resources;
  Resources learned_resources;
  Labels labels;
  std::optional<double> price_per_hour;
  std::string spec;
  std::optional<BackoffStatus> backoff;
  // By offering, for a type that lists them. In a family, a key may also be an instance type or a
  // market.
  std::map<std::string, BackoffStatus> offering_backoffs;
  // Why a family has no offerings, or why launches that a minimum or a placement group needs must
  // wait for nodes that are leaving.
  std::string launch_hold;
  // What a launch is tagged with besides `spec`. See LaunchedAs.
  std::string image;
  // Why its outdated nodes are not being replaced.
  std::string roll_out_hold;
  // For a family: its offerings, the lowest of their prices, and its pending replicas' resources.
  int64_t offerings = 0;
  std::optional<double> lowest_price_per_hour;
  Resources pending_resources;
  // Replicas. `idle` and `outdated` ones are among the others.
  int64_t requested = 0;
  int64_t booting = 0;
  int64_t running = 0;
  int64_t idle = 0;
  int64_t draining = 0;
  int64_t terminating = 0;
  int64_t outdated = 0;

  int64_t Pending() const { return requested + booting; }
};

struct ResourceUsage {
  double used = 0;
  double total = 0;
};

struct Bundles {
  Resources resources;
  int64_t count = 0;
};

// The request made with `autoscaler request`.
struct RequestStatus {
  std::vector<Bundles> bundles;
  std::optional<absl::Time> expires_at;
};

// What some units of a demand wait for.
struct DemandReason {
  int64_t count = 0;
  std::variant<Progress, UnplacedCause> cause;
  std::string text;
  // As in Unplaced.
  std::string node_type;
  bool lacks_price = false;
};

struct DemandStatus {
  EntryKind kind = EntryKind::kRequest;
  // A placement group has `id` and `bundles`. Other demand has `resources`.
  std::string id;
  std::vector<Bundles> bundles;
  std::optional<Resources> resources;
  std::string shape;
  int64_t count = 0;
  std::optional<Source> source;
  std::vector<DemandReason> why;
};

// Demand that no launch will serve.
struct UnplacedStatus {
  EntryKind kind = EntryKind::kRequest;
  Resources resources;
  std::string shape;
  int64_t count = 0;
  UnplacedCause cause = UnplacedCause::kWaiting;
  std::string reason;
};

struct WorkStatus {
  // The largest share of any resource that is in use, averaged over the hosts.
  double load = 0;
  std::string description;
  // The tasks, actors, placement groups, drivers and objects there, by name.
  std::string kept_by;
  // The kind among them that lasts longest, if any is known.
  std::optional<OccupantKind> kept_by_kind;
  // Set if it is wasteful: its share of what the busy workers cost above the ideal.
  std::optional<double> wasted_per_hour;
  // Why its work is not moved, if it is wasteful or due to be replaced.
  std::string obstacle;
};

struct NodeStatus {
  std::string instance_id;
  std::string node_type;
  std::string offering;
  // For a family's node, the parts of `offering`.
  std::string instance_type;
  std::string zone;
  std::string market;
  NodeKind kind = NodeKind::kWorker;
  Phase state = Phase::kBooting;
  absl::Time since;
  std::string ip;
  // Its other addresses, and the ids of its live raylets.
  std::vector<std::string> other_ips;
  std::vector<std::string> ray_node_ids;
  std::optional<double> price_per_hour;
  // Set if it is busy.
  std::optional<WorkStatus> work;
  NodeCause cause = NodeCause::kHeld;
  std::string reason;
  // Set if it is leaving, or due to.
  std::optional<RemovalCause> removal;
  // If it is draining: when its work is ended.
  std::optional<absl::Time> drain_deadline;
  // New work is kept off it.
  bool cordoned = false;
  bool outdated = false;
  // If it is outdated: what it was launched as.
  std::string spec;
  std::string image;
};

// "i-123 (cpu)", or for a family's node "i-123 (cpu: m6i.large/us-west-2a/spot)".
std::string NodeTitle(const NodeStatus& node);

// Whether `name` is the node's instance id, one of its addresses, or the id of one of its raylets,
// of which the first 8 digits are enough.
bool IsNamed(const NodeStatus& node, absl::string_view name);

// Nodes whose work goes elsewhere.
struct ReplacementStatus {
  RemovalCause cause = RemovalCause::kConsolidated;
  std::vector<std::string> nodes;
  // By node type.
  std::map<std::string, int64_t> launch;
  int64_t actors = 0;
  std::optional<double> saving_per_hour;
  bool has_begun = false;
  // "a, b with 1 small, restarting 2 actors"
  std::string description;
  std::string reason;
  std::string obstacle;
};

struct AutostopStatus {
  // For how long the cluster must be unused.
  double after_s = 0;
  // When it goes if nothing happens. Unset while something keeps it up.
  std::optional<absl::Time> at;
  // What keeps it up: "a job is running". After `has_begun`, what it is waiting for.
  std::string kept_by;
  bool has_begun = false;
};

struct ScheduleStatus {
  std::string name;
  bool in_force = false;
  // When it next opens or closes. Unset if it is always open.
  std::optional<absl::Time> changes_at;
  std::string description;
};

// A daemon whose loop has not reported for this long is frozen.
inline constexpr absl::Duration kLongestSilence = absl::Minutes(1);

struct Status {
  std::string cluster_name;
  std::string provider;
  // The provider launches and removes nothing.
  bool read_only = false;
  absl::Time updated_at;
  // Set by a command whose status is not of the present: how many seconds old it is.
  std::optional<double> age_s;
  DaemonStatus daemon;
  GcsStatus gcs;
  // Why the config on disk is not the one in force.
  std::string config_error;
  std::optional<HeldEditStatus> held_edit;
  std::optional<Pause> pause;
  std::vector<ScheduleStatus> schedules;
  // Why nothing is launched, or removed. Empty if nothing is in the way.
  std::string launch_hold;
  std::string removal_hold;
  // A sentence while a plan has been under way for seconds.
  std::string slow_plan;
  // The price and the spend leave out `unpriced_nodes`, and are unset if no known amount remains.
  std::optional<double> price_per_hour;
  int64_t unpriced_nodes = 0;
  std::optional<double> max_price_per_hour;
  // Of the head and the cheapest workers for the running work. Unset if one of their prices is
  // unknown.
  std::optional<double> ideal_price_per_hour;
  std::optional<double> spend;
  std::vector<TypeStatus> node_types;
  // By Offering::quota.
  std::map<std::string, BackoffStatus> quota_backoffs;
  std::map<std::string, ResourceUsage> usage;
  std::optional<RequestStatus> request;
  std::optional<AutostopStatus> autostop;
  // Why the last message did not reach the webhook.
  std::string notify_error;
  std::vector<DemandStatus> demand;
  std::vector<UnplacedStatus> unplaced;
  // These two are oldest first.
  std::vector<Event> failures;
  std::vector<Event> events;
  std::vector<NodeStatus> nodes;
  std::vector<ReplacementStatus> replacements;
  // What consolidation cannot do on this cluster, a sentence each.
  std::vector<std::string> consolidation_limits;
  // ProviderDescriptor::advice.
  std::map<std::string, std::string> advice;
};

}  // namespace autoscaler::status
